/**
 * How the time to receive a command's changed files, save them and write their patch grows with their number:
 *
 *     npx tsx bench/save.ts
 */
import { join } from "node:path";
import { Readable } from "node:stream";
import { Command } from "commander";
import { encodeEntries, type Outgoing } from "../src/contract/tree-stream.js";
import { openDestination } from "../src/host/destination.js";
import { receiveChanges, saveFiles, writePatch } from "../src/material/returned/index.js";
import { median, printTable, scratchFolder } from "./measure.js";

const flags = new Command()
  .option("--files <count>", "in the smaller change", Number, 2000)
  .option("--turns <count>", "how often each size runs, in turn with the other", Number, 5)
  .parse()
  .opts();

function* added(files: number): Generator<Outgoing> {
  for (let index = 0; index < files; index++) {
    const content = Buffer.from(`${index}\n`.padStart(8).repeat(50));
    const header = { path: `file-${index}`, kind: "file", mode: 0o644 };
    yield { header, body: { length: content.length, chunks: [content] } };
  }
}

/** The milliseconds of each step, and of all. */
async function steps(files: number): Promise<number[]> {
  const folder = scratchFolder();
  const times: number[] = [];
  const timed = async <T>(step: () => Promise<T>) => {
    const started = performance.now();
    return step().finally(() => times.push(performance.now() - started));
  };
  const stream = Readable.from(encodeEntries(added(files)));
  const returned = await timed(() =>
    receiveChanges(stream, { entries: [], left_out: [] }, { folder, withBytes: true }),
  );
  const { saved } = await timed(() => saveFiles(returned, join(folder, "out")));
  await timed(() => writePatch(returned, openDestination(join(folder, "changes.patch"), "")));
  if (saved !== files) throw new Error(`${saved} of ${files} files were saved.`);
  return [...times, times.reduce((sum, ms) => sum + ms)];
}

const turns: number[][][] = [];
await steps(flags.files);
for (let turn = 0; turn < flags.turns; turn++) turns.push([await steps(flags.files), await steps(10 * flags.files)]);
printTable(
  ["Step", `${flags.files} files, ms`, `${10 * flags.files} files, ms`, "Ratio (at most 10)"],
  ["Receive", "--out", "--patch", "All"].map((step, at) => {
    const [few = 0, many = 0] = [0, 1].map((size) => median(turns.map((turn) => turn[size]?.[at] ?? 0)));
    return [step, Math.round(few), Math.round(many), (many / few).toFixed(1)];
  }),
);
