/**
 * How often `porthole review` stops a change that it should, and one that it should not. Run `npm run build` first.
 *
 *     npx tsx bench/review.ts pairs                              the analysers alone
 *     npx tsx bench/review.ts pairs --ollama URL --model NAME    and a model alone, and both
 *     npx tsx bench/review.ts ordinary
 *     npx tsx bench/review.ts speed --bare VENV/bin
 *
 * The pairs in review/pairs are model-labelled. Each review's result is kept, so a run that was cut short goes on.
 */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import { exitCodeOf, type RunResult } from "../src/contract/result.js";
import { median, PLAIN_ENV, printTable, scratchFolder, share, sum } from "./measure.js";
import { runBare } from "./review/bare.js";
import { type Change, ordinaryChanges, pairs } from "./review/changes.js";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const NO_MODEL = ["--model-findings=off"];

const program = new Command().option(
  "--keep <folder>",
  "for results and packages",
  (path) => resolve(path),
  resolve(".porthole/bench"),
);
const kept = (...names: string[]) => join(program.opts().keep, ...names);

function review(cwd: string, flags: string[]): RunResult {
  const args = [
    CLI,
    "review",
    "--diff=HEAD~1",
    "--analysers=auto",
    "--json",
    `--runs-dir=${scratchFolder()}`,
    ...flags,
  ];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, env: PLAIN_ENV, maxBuffer: 2 ** 28 });
  if (stdout.length === 0) throw new Error(String(stderr));
  return JSON.parse(String(stdout));
}

function keptReview(change: Change, setting: string, flags: string[]): RunResult {
  const path = kept(setting.replace(/\W/g, "-"), `${change.name}.json`);
  if (!existsSync(path)) {
    const run = review(change.checkOut(), flags);
    if (run.status === "interrupted") process.exit(130);
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(path, JSON.stringify(run));
    console.error(`${change.name}: exit ${exitCodeOf(run)}, ${tokensOf(run)} tokens`);
  }
  return JSON.parse(readFileSync(path, "utf8"));
}

function tokensOf({ usage }: RunResult): number {
  return usage.prompt_tokens + usage.output_tokens;
}

/** The exit code if only the model's workers had run, and the host had found nothing. */
function modelsExitCode(run: RunResult): number {
  const tasks = run.results.filter(({ command }) => !command);
  const findings = run.findings.filter(({ workers }) => tasks.some(({ worker }) => workers.includes(worker)));
  return exitCodeOf({ ...run, findings, status: tasks.every(({ accepted }) => accepted) ? "complete" : "incomplete" });
}

program
  .command("pairs")
  .option("--pairs <n>", "take only this many, from each concern in turn", Number, Infinity)
  .option("--ollama <url>", "a running Ollama")
  .option("--model <name>", "the model, in every role")
  .action(({ pairs: count, ollama, model }) => {
    // A second opinion could come only from the same model.
    const withModel = [`--ollama=${ollama}`, `--worker-model=${model}`, `--lead-model=${model}`];
    withModel.push("--second-opinion=none", "--concurrency=1");
    const judge = (change: Change) => {
      const both = model && keptReview(change, model, withModel);
      const analysers = exitCodeOf(keptReview(change, "analysers", NO_MODEL));
      return {
        codes: both ? [analysers, modelsExitCode(both), exitCodeOf(both)] : [analysers],
        tokens: both && tokensOf(both),
      };
    };
    const judged = pairs(count).map(({ flawed, fixed }) => ({
      group: flawed.group,
      sides: [judge(flawed), judge(fixed)],
    }));
    const gates = model ? ["Analysers", model, "Both"] : ["Analysers"];
    printTable(
      ["Gate", "Concern", "Flawed: exit 1", "Flawed: exit 3", "Fixed: exit 1", "Fixed: exit 3"],
      gates.flatMap((gate, at) =>
        [...new Set(judged.map(({ group }) => group)), "all"].map((concern) => {
          const own = judged.filter(({ group }) => concern === "all" || group === concern);
          const shares = [0, 1].flatMap((side) =>
            [1, 3].map((code) => share(own, ({ sides }) => sides[side]?.codes[at] === code)),
          );
          return [gate, concern, ...shares];
        }),
      ),
    );
    const tokens = judged.map(({ sides }) => sum(sides.map(({ tokens }) => tokens)));
    if (model) console.log(`A pair took a median of ${median(tokens)} tokens.`);
  });

program.command("ordinary").action(() => {
  const reviews = ordinaryChanges(kept("releases")).map((change) => {
    const run = keptReview(change, "analysers", NO_MODEL);
    return { ...change, run, code: exitCodeOf(run) };
  });
  printTable(
    ["Changes", "Exit 1", "Exit 3", "With a finding below high"],
    [...new Set(reviews.map(({ group }) => group)), "all"].map((name) => {
      const own = reviews.filter(({ group }) => name === "all" || group === name);
      const noted = share(own, ({ code, run }) => code === 0 && run.findings.length > 0);
      return [name, share(own, ({ code }) => code === 1), share(own, ({ code }) => code === 3), noted];
    }),
  );
  for (const { name, run } of reviews.filter(({ code }) => code !== 0)) {
    const grave = run.findings.filter(({ severity }) => ["high", "critical"].includes(severity));
    for (const {
      rule,
      citations: [line],
    } of grave)
      console.log(`${name}: ${rule}: ${line?.file}:${line?.line}`);
    for (const { file, reason, required } of run.unread) if (required) console.log(`${name}: ${file}: ${reason}`);
    for (const { task_id, reason } of run.results) if (reason) console.log(`${name}: ${task_id}: ${reason}`);
  }
});

program
  .command("speed")
  .requiredOption(
    "--bare <folder>",
    "the bin of a venv in which images/analysers/requirements.txt is installed",
    (path) => resolve(path),
  )
  .option("--every <n>", "take every nth ordinary change", Number, 5)
  .action(async ({ bare, every }) => {
    const timed: { sealed: number; bare: number }[] = [];
    for (const change of ordinaryChanges(kept("releases")).filter((_, index) => index % every === 0)) {
      const cwd = change.checkOut();
      const started = performance.now();
      const run = review(cwd, NO_MODEL);
      const sealed = performance.now() - started;
      if (run.slices.length > 0) timed.push({ sealed, bare: await runBare(run, cwd, bare) });
    }
    const seconds = (key: "sealed" | "bare") => (median(timed.map((one) => one[key])) / 1000).toFixed(2);
    const ratio = median(timed.map(({ sealed, bare }) => sealed / bare)).toFixed(2);
    printTable(
      ["Changes", "porthole, s", "Bare, s", "Median ratio"],
      [[timed.length, seconds("sealed"), seconds("bare"), ratio]],
    );
  });

await program.parseAsync();
