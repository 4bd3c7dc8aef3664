// Compiles the library, and bundles the worker into the one file that goes into the image.
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { stdio: "inherit" });
rmSync("dist/worker", { recursive: true });
chmodSync("dist/cli.js", 0o755);

await build({
  entryPoints: ["src/worker/main.ts"],
  outfile: "dist/worker.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  minifySyntax: true,
  supported: { "dynamic-import": false },
  // The Ollama client tests its headers against this global, and the mere mention loads all of Node's fetch.
  define: { Headers: "Map" },
});
