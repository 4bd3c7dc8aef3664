// Compiles the library, and bundles the command and the worker, whose start-up is paid again on every run.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
const bundle = { bundle: true, platform: "node", target: "node20", minifySyntax: true, minifyWhitespace: true };

/** dockerode loads BuildKit's gRPC and an SSH client at once, which is most of its weight. porthole uses neither. */
const slimDockerode = {
  name: "slim-dockerode",
  setup({ onLoad }) {
    onLoad({ filter: /(dockerode.lib.(session|buildkit)|docker-modem.lib.ssh)\.js$/ }, () => ({ contents: "" }));
  },
};

rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [tsc], { stdio: "inherit" });
for (const bundled of ["cli", "cli.js", "cli.d.ts", "mcp", "worker"])
  rmSync(join("dist", bundled), { recursive: true });

await build({
  ...bundle,
  // The log scan looks for its second thread's program beside its own chunk.
  entryPoints: { cli: "src/cli.ts", "cli/scan-thread": "src/slicers/logs/scan-thread.ts" },
  outdir: "dist",
  format: "esm",
  splitting: true,
  chunkNames: "cli/[name]-[hash]",
  external: ["@kubernetes/client-node", "ws"],
  plugins: [slimDockerode],
  // The CommonJS dependencies ask for Node's own modules through this.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

await build({
  ...bundle,
  entryPoints: ["src/worker/main.ts"],
  outfile: "dist/worker.cjs",
  supported: { "dynamic-import": false },
  // The Ollama client tests its headers against this global, and the mere mention loads all of Node's fetch.
  define: { Headers: "Map" },
});
