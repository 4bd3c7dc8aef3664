import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { findChromium } from "./tests/report/chromium.js";

const CONTAINER_TESTS = "tests/**/*.containers.test.ts";
const BROWSER_TESTS = "tests/**/*.browser.test.ts";
const CLUSTER_TESTS = "tests/kubernetes/**/*.test.ts";

// In CI, the lack of a browser fails its tests.
const noBrowser = !process.env.CI && !findChromium();
if (noBrowser) console.warn("No Chromium on PATH or in CHROME_BIN, so the HTML report's browser tests are left out.");

/** `npm run test:kubernetes` runs these, and no others. They change the cluster, so they take turns. */
const kubernetes = {
  test: {
    name: "kubernetes",
    include: [CLUSTER_TESTS],
    globalSetup: "tests/rig/cluster-setup.ts",
    fileParallelism: false,
    testTimeout: 400_000,
    hookTimeout: 180_000,
  },
};

export default defineConfig({
  test: {
    // Many tests wait for a container or a deadline, so a second worker pays even on two cores.
    maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
    projects: [
      {
        test: {
          name: "unit",
          include: ["tests/**/*.test.ts"],
          exclude: [...configDefaults.exclude, CONTAINER_TESTS, CLUSTER_TESTS, ...(noBrowser ? [BROWSER_TESTS] : [])],
          testTimeout: 30_000,
        },
      },
      {
        test: {
          name: "containers",
          include: [CONTAINER_TESTS],
          globalSetup: "tests/rig/global-setup.ts",
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      ...(process.env.PORTHOLE_TEST_KUBERNETES ? [kubernetes] : []),
    ],
  },
});
