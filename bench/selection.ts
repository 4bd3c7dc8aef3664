/**
 * How well the scanner's windows hold the lines that matter, on a labelled set (see cases.ts). It needs no model:
 *
 *     npx tsx bench/selection.ts SET [--baseline]
 */
import { join } from "node:path";
import { Command } from "commander";
import { dryRun, triageJob } from "../src/index.js";
import { type Case, casesIn, isLabelled, linesFrom } from "./cases.js";
import { printTable, sum } from "./measure.js";

const MAX_LINES = 100;

const command = new Command()
  .argument("<set>", "a folder with cases.jsonl")
  .option("--baseline", "give each case its baseline")
  .parse();
const [set = ""] = command.args;

async function scoresOf(log: Case): Promise<Record<string, number>> {
  const baseline = command.opts().baseline && log.baseline ? join(set, log.baseline) : undefined;
  const { slices } = await dryRun(triageJob({ paths: [join(set, log.input)], baseline, maxLines: MAX_LINES }));
  if (log.culprit) {
    const place = [...new Set(slices.map(({ file }) => file))].indexOf(log.culprit);
    return { "top 1": Number(place === 0), "top 3": Number(place >= 0 && place < 3) };
  }
  const planned = slices.flatMap(({ start_line, end_line }) => linesFrom(start_line, end_line));
  const held = planned.filter((line) => isLabelled(log, line)).length;
  const labelled = new Set(log.spans?.flatMap((span) => linesFrom(...span))).size;
  return { hit: Number(held > 0), cover: held / Math.min(labelled, MAX_LINES) };
}

const scores: Record<string, number>[] = [];
for (const log of casesIn(set)) scores.push(await scoresOf(log));
const measures = Object.keys(scores[0] ?? {});
const means = measures.map((name) => (sum(scores.map((score) => score[name] ?? 0)) / scores.length).toFixed(2));
printTable(["cases", ...measures], [[scores.length, ...means]]);
