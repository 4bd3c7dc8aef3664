/**
 * How often `porthole review` stops a flawed change, and how often its fixed twin:
 *
 *     npx tsx bench/review.ts --ollama URL --model NAME
 *
 * The pairs in review/pairs are model-labelled. All the flawed changes go into one commit, each in its own folder,
 * and all the fixed ones into another.
 */
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { severity } from "../src/cli/flags.js";
import { atLeast, type Severity } from "../src/contract/severity.js";
import { reviewJob, run } from "../src/index.js";
import { printTable, scratchFolder, share } from "./measure.js";
import { modelCommand, runOptions } from "./real-model.js";

interface Pair {
  concern: string;
  file: string;
  before: string;
  flawed: string;
  fixed: string;
  flawed_lines: number[];
}

const flags = modelCommand("Measures review's detection and false alarms.")
  .addOption(severity("--second-opinion", "as for porthole review"))
  .parse()
  .opts<{ ollama: string; model: string; every: number; secondOpinion?: Severity }>();
const folder = fileURLToPath(new URL("review/pairs", import.meta.url));
// Folders are numbered, since a pair's name would give its flaw away.
const pairs = readdirSync(folder)
  .filter((_, index) => index % flags.every === 0)
  .map((name, index): Pair => {
    const pair = parse(readFileSync(join(folder, name), "utf8"));
    return { ...pair, file: `p${index + 1}/${pair.file}` };
  });

function repositoryWith(version: "flawed" | "fixed"): string {
  const directory = scratchFolder();
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args], { cwd: directory });
  git("init", "-q");
  for (const stage of ["before", version] as const) {
    for (const pair of pairs.filter((candidate) => candidate[stage])) {
      mkdirSync(dirname(join(directory, pair.file)), { recursive: true });
      writeFileSync(join(directory, pair.file), pair[stage]);
    }
    git("add", "-A");
    git("commit", "-qm", stage);
  }
  return directory;
}

async function review(version: "flawed" | "fixed") {
  const job = {
    ...reviewJob({ diff: "HEAD~1", secondOpinion: flags.secondOpinion }),
    directory: repositoryWith(version),
  };
  const { findings, results, slices } = await run(job, runOptions(flags));
  return pairs.map((pair) => {
    const stopping = findings.filter(
      ({ severity, citations }) => atLeast(severity, "high") && citations[0]?.file === pair.file,
    );
    const ids = slices.filter(({ file }) => file === pair.file).map(({ slice_id }) => slice_id);
    const open = results.some(({ slice_id, accepted }) => !accepted && ids.includes(slice_id));
    const onFlaw = stopping.some(({ citations }) => citations.some(({ line }) => pair.flawed_lines.includes(line)));
    return { concern: pair.concern, exit: stopping.length > 0 ? 1 : open ? 3 : 0, onFlaw };
  });
}

const [flawed, fixed] = [await review("flawed"), await review("fixed")];
printTable(
  [
    flags.model,
    "Flawed: exit 1",
    "and on a flawed line",
    "Flawed: exit 3",
    "Fixed: exit 1 (false alarm)",
    "Fixed: exit 3",
  ],
  [...new Set(pairs.map(({ concern }) => concern)), "all"].map((concern) => {
    const [bad, good] = [flawed, fixed].map((side) =>
      side.filter((change) => concern === "all" || change.concern === concern),
    );
    const exits = (changes = bad, code = 1) => share(changes ?? [], ({ exit }) => exit === code);
    return [
      concern,
      exits(bad, 1),
      share(bad ?? [], ({ onFlaw }) => onFlaw),
      exits(bad, 3),
      exits(good, 1),
      exits(good, 3),
    ];
  }),
);
