/**
 * How well a dry run's windows and likely cause agree with a labelled set (see cases.ts). It needs no model:
 *
 *     npx tsx bench/selection.ts SET [--baseline]
 */
import { join } from "node:path";
import { Command } from "commander";
import { dryRun, triageJob } from "../src/index.js";
import { casesIn, MAX_LINES, meansOf, scoresOf } from "./cases.js";
import { printTable } from "./measure.js";

const command = new Command()
  .argument("<set>", "a folder with cases.jsonl")
  .option("--baseline", "give each case its baseline")
  .parse();
const [set = ""] = command.args;

const scores: Record<string, number>[] = [];
for (const log of casesIn(set)) {
  const baseline = command.opts().baseline && log.baseline ? join(set, log.baseline) : undefined;
  const plan = await dryRun(triageJob({ paths: [join(set, log.input)], baseline, maxLines: MAX_LINES }));
  scores.push(scoresOf(log, plan.slices, plan.likely_cause));
}
const means = meansOf(scores);
printTable(["cases", ...Object.keys(means)], [[scores.length, ...Object.values(means)]]);
