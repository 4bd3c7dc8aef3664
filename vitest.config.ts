import { configDefaults, defineConfig } from "vitest/config";

const CONTAINER_TESTS = "tests/**/*.containers.test.ts";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["tests/**/*.test.ts"],
          exclude: [...configDefaults.exclude, CONTAINER_TESTS],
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
    ],
  },
});
