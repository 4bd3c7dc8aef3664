// Compiles the library, and bundles the command and the worker, whose start-up is paid again on every run.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin", "tsc");
const bundle = { bundle: true, platform: "node", target: "node20", minifySyntax: true };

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
  // The log scan looks for its second thread's program beside the commands.
  entryPoints: { cli: "src/cli.ts", "cli/scan-thread": "src/apps/triage/score/scan-thread.ts" },
  outdir: "dist",
  format: "esm",
  // The CommonJS dependencies ask for Node's own modules through this.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

/** src/cli/load.ts runs these. */
async function buildCommands(name, unbundled = []) {
  const outfile = `dist/cli/${name}.js`;
  await build({
    ...bundle,
    entryPoints: [`src/cli/${name}.ts`],
    outfile,
    format: "iife",
    minifyWhitespace: true,
    lineLimit: 200,
    globalName: "bundled",
    banner: { js: '(function (require, importMetaUrl) { "use strict";' },
    footer: { js: "return bundled; })" },
    define: { "import.meta.url": "importMetaUrl" },
    supported: { "dynamic-import": false },
    external: ["@kubernetes/client-node", "@socketregistry/packageurl-js", "ws", ...unbundled],
    plugins: [slimDockerode],
  });
  // V8 would otherwise leave each function to be compiled when it is first called.
  setFlagsFromString("--no-lazy");
  const compiled = new Script(readFileSync(outfile, "utf8"), { filename: outfile });
  setFlagsFromString("--lazy");
  writeFileSync(`${outfile}.v8`, compiled.createCachedData());
}

await buildCommands("commands");
// Few scans need any of these.
await buildCommands("dry-run", ["ajv", "yaml", "diff", "yauzl", "tar-stream", "papaparse", "saxes", "unbzip2-stream"]);

await build({
  ...bundle,
  entryPoints: ["src/worker/main.ts"],
  outfile: "dist/worker.cjs",
  supported: { "dynamic-import": false },
  // The Ollama client tests its headers against this global, and the mere mention loads all of Node's fetch.
  define: { Headers: "Map" },
});
