/**
 * Fits the weights that rank a failed build's lines to labelled sets (see cases.ts), and scores them on repositories
 * that they were not fitted to. With --write, it also replaces the table in the source. It needs no model:
 *
 *     npx tsx bench/fit-causes.ts SET... [--write]
 */
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Command } from "commander";
import { findSources } from "../src/apps/triage/read/inputs.js";
import { scan } from "../src/apps/triage/score/scan.js";
import { choose, examine } from "../src/apps/triage/select/index.js";
import { PHRASE_NAMES } from "../src/apps/triage/select/phrases.js";
import { UNFITTED, type Weights } from "../src/apps/triage/select/weights.js";
import { rootOf } from "../src/material/find.js";
import { casesIn, isLabelled, MAX_LINES, meansOf, repositoryOf, scoresOf } from "./cases.js";
import { fit } from "./fit.js";
import { printTable } from "./measure.js";

const FOLDS = 5;
const BUDGET = { lines: MAX_LINES, slices: Infinity, windowChars: 4000 };
const TABLE = new URL("../src/apps/triage/select/fitted.ts", import.meta.url);

const command = new Command()
  .argument("<set...>", "folders with cases.jsonl")
  .option("--write", "replace the table of weights in the source")
  .parse();

const logs = [];
for (const set of command.args) {
  for (const log of casesIn(set)) {
    const { sources } = await findSources([rootOf(join(set, log.input), process.cwd())], {});
    const evidence = await examine(await scan(sources, { everyLine: false }), { budget: BUDGET });
    const suspects = [...evidence.builds.values()].flatMap((build) => build.suspects);
    const items = suspects.map(({ line, features }) => ({ features, right: isLabelled(log, line) }));
    logs.push({ set, log, evidence, items, repository: repositoryOf(log) });
  }
}
const repositories = [...new Set(logs.map(({ repository }) => repository))];
const surroundings = Object.keys(logs.find(({ items }) => items.length > 0)?.items[0].features ?? {});
const names = [...new Set([...PHRASE_NAMES, ...surroundings])].filter((name) => !(name in UNFITTED));

/** The logs of one repository are much alike, so each counts for less the more there are. */
function fitTo(chosen: typeof logs): Record<string, number> {
  const countOf = (repository: string) => chosen.filter((other) => other.repository === repository).length;
  return fit(
    chosen.map(({ items, repository }) => ({ items, share: 1 / Math.sqrt(countOf(repository)) })),
    names,
  );
}

const foldOf = ({ repository }: { repository: string }) => repositories.indexOf(repository) % FOLDS;
const byFold = Array.from({ length: FOLDS }, (_, fold) => fitTo(logs.filter((log) => foldOf(log) !== fold)));
const rows = command.args.map((set) => {
  const own = logs.filter((log) => log.set === set);
  const scores = own.map((one) => {
    const { picks, cause } = choose(one.evidence, BUDGET, { ...byFold[foldOf(one)], ...UNFITTED } as Weights);
    const windows = picks.map(({ start, end }) => ({ file: "", start_line: start, end_line: end }));
    return scoresOf(one.log, windows, cause && { file: "", line: cause.line });
  });
  const count = new Set(own.map(({ repository }) => repository)).size;
  return [basename(set), own.length, count, ...Object.values(meansOf(scores))];
});
printTable(["set", "cases", "repositories", "hit", "cover", "cause"], rows);

if (command.opts().write) {
  const weights = Object.entries(fitTo(logs)).sort(([, a], [, b]) => b - a);
  writeFileSync(
    TABLE,
    `// Written by bench/fit-causes.ts. The features are defined in phrases.ts and features.ts.
import type { FeatureName } from "./features.js";

export const FITTED: Record<Exclude<FeatureName, ${Object.keys(UNFITTED)
      .map((name) => `"${name}"`)
      .join(" | ")}>, number> = {
${weights.map(([name, weight]) => `  ${name}: ${weight},\n`).join("")}};
`,
  );
}
