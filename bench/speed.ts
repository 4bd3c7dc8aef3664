/**
 * What isolation costs, on a Docker and a Podman that it starts itself. It needs root and a quiet Linux machine:
 *
 *     npm run bench -- [--ollama URL --model NAME]
 */
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { Command } from "commander";
import { buildImage } from "../src/backend/engine/index.js";
import { startEngine } from "../tests/rig/engines.js";
import { median, PLAIN_ENV, printTable } from "./measure.js";
import { MEASURES, type Rows } from "./speed/measures.js";
import { type Peer, sandboxRuntime } from "./speed/peers.js";
import { CLI } from "./speed/porthole.js";

const list = (text: string) => text.split(",");
const flags = new Command()
  .option("--engines <names>", "with commas", list, ["docker", "podman"])
  .option("--networks <modes>", "with commas", list, ["host", "relay"])
  .option("--only <measures>", "with commas", list, Object.keys(MEASURES))
  .option("--ollama <url>", "a running Ollama, for the row with a real model")
  .option("--model <name>", "its model")
  .parse()
  .opts();

function helpOverNode(): string {
  const time = (...args: string[]) => {
    const started = performance.now();
    spawnSync(process.execPath, args, { env: PLAIN_ENV });
    return performance.now() - started;
  };
  const pairs = Array.from({ length: 31 }, () => ({ help: time(CLI, "--help"), node: time("-e", "0") }));
  return (median(pairs.map(({ help }) => help)) / median(pairs.map(({ node }) => node))).toFixed(2);
}

process.env.PORTHOLE_OFFLINE = "1";
let peer: Promise<Peer> | undefined;
const shared = {
  sandboxRuntime: () => (peer ??= sandboxRuntime()),
  realModel: flags.ollama && flags.model ? { url: flags.ollama, model: flags.model } : undefined,
};
const columns = new Map<string, Rows>();
for (const kind of flags.engines) {
  const engine = await startEngine(kind);
  try {
    const built = await buildImage({ runId: "bench", env: { ...process.env, ...engine.env }, offline: true });
    for (const network of flags.networks) {
      const rows: Rows = {};
      columns.set(`${built.engine}, ${network}`, rows);
      for (const [, measure] of Object.entries(MEASURES).filter(([name]) => flags.only.includes(name))) {
        const measured = await measure({ engine, network }, shared);
        console.error(kind, network, measured);
        Object.assign(rows, measured);
      }
    }
  } finally {
    await engine.stop();
  }
}

const labels = Object.keys([...columns.values()][0] ?? {});
printTable(
  ["Measure (target)", ...columns.keys()],
  labels.map((label) => [label, ...[...columns.values()].map((rows) => rows[label] ?? "")]),
);
console.log(`\n\`porthole --help\` over \`node -e 0\` (at most 2): ${helpOverNode()}`);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
