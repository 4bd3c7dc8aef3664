// Every command and flag. Each action loads its code when it runs, which keeps --help quick.

import { Command, Option } from "commander";
import { VERSION } from "../host/package.js";
import { addExecCommand } from "./exec-program.js";
import { addFixCommand } from "./fix-program.js";
import { filesOutFlags, jobFlags, optionFlags, reviewFlags, severity, wholeNumber } from "./flags.js";
import { load, loadDryRun } from "./load.js";
import { addMcpCommand } from "./mcp-program.js";
import { addRunsCommands } from "./runs-program.js";
import { addTestCommand } from "./test-program.js";
import { reviewRunFlags } from "./workspace-flags.js";

const EXAMPLES = `
Examples:
  porthole exec ./stranger -- npm test         run a stranger's code
  porthole triage ./logs                       explain an incident
  gh run view --log-failed | porthole triage - explain a failed build
  porthole review --diff origin/main           review a change
  porthole run job.yaml                        run a job of your own
  porthole doctor --isolation                  test the isolation on your engine

Exit codes: 0 complete, 1 a finding at or above --fail-on, 2 usage or set-up error, 3 incomplete.
exec gives its command's own.`;

export function createProgram(exitWith: (code: number) => void): Command {
  const program = new Command("porthole")
    .description("Run commands and local models on material you do not trust, in throwaway containers.")
    .version(VERSION)
    .showHelpAfterError("Add --help to see how the command is used.")
    .addHelpText("after", EXAMPLES)
    .exitOverride();
  const jobs = () => load("jobs");

  addTestCommand(program, exitWith);
  addExecCommand(program, exitWith);
  addFixCommand(program, exitWith);

  const triage = program
    .command("triage")
    .description("explain an incident or a failed build from its logs")
    .argument("<path...>", "files, folders, globs, or - for standard input")
    .option("--baseline <path>", "a passing run or a healthy period, to rank by what differs")
    .option("--max-lines <n>", "lines in all windows together", wholeNumber(1))
    .option("--window-chars <n>", "characters in one window (default: 4000)", wholeNumber(200))
    .option("--since <time>", "skip lines before this time, such as 2026-03-01T10:00Z or 2h")
    .option("--until <time>", "skip lines after this time")
    .option("--timezone <zone>", "the zone of times that name none, such as Europe/Berlin or local (default: UTC)")
    .option("--thorough", "have workers read every slice, with no line folded away")
    .option("--shell", "give workers a shell; they then have no network")
    .addOption(severity("--second-opinion", "have another model check findings this severe or worse"))
    .addHelpText(
      "after",
      "\nExamples:\n  porthole triage ./logs --since 2h\n  porthole triage failed.log --baseline passed.log --html report.html",
    )
    .action(async (paths, flags) => {
      const start = flags.dryRun ? loadDryRun().scanCommand : (await jobs()).triageCommand;
      exitWith(await start(paths, flags));
    });
  jobFlags(triage, { maxSlices: "8", failOn: "none" });

  const review = program
    .command("review")
    .description("review a change, or whole files, for security flaws")
    .argument("[path...]", "files and folders (default: this folder); with --diff, they narrow the change")
    .option("--diff <ref>", "review the commits since the merge base with this ref")
    .addOption(
      new Option("--write-baseline <file>", "accept all that is found: add it to this file, for --suppress").conflicts(
        "dryRun",
      ),
    )
    .addOption(severity("--second-opinion", "have another model check findings this severe or worse (default: high)"))
    .addHelpText(
      "after",
      "\nExamples:\n  porthole review --diff origin/main\n  porthole review --diff origin/main --run\n  porthole review --write-baseline accepted.txt\n  porthole review scripts/install.sh",
    )
    .action(async (paths, flags) => exitWith(await (await jobs()).reviewCommand(paths, flags)));
  jobFlags(reviewRunFlags(reviewFlags(review)), { maxSlices: "200", failOn: "high" }, ["hosts", "services"]);

  const run = program
    .command("run")
    .description("run a job of your own")
    .argument("<job>", "a job file, in YAML or JSON")
    .addHelpText("after", "\nExamples:\n  porthole run job.yaml --dry-run\n  porthole run job.yaml --json")
    .action(async (path, flags) => exitWith(await (await jobs()).runCommand(path, flags)));
  filesOutFlags(jobFlags(run, { maxSlices: "all", failOn: "the job's" }, ["install", "hosts"]));

  addRunsCommands(program.command("runs").description("list, show, verify, resume and prune runs"), exitWith);
  addMcpCommand(program, exitWith);

  const doctor = program
    .command("doctor")
    .description("say what works, what does not, and how to mend it")
    .option("--isolation", "run a misbehaving worker in the real sandbox, and show what stops it")
    .option("--json", "print one JSON object")
    .addHelpText(
      "after",
      "\nExit codes: 0 all is well, 1 a promise of isolation did not hold, 2 something is not set up.",
    )
    .action(async (flags) => exitWith(await (await load("doctor")).doctorCommand(flags)));
  optionFlags(doctor, ["servers", "isolation"]);

  const setup = program
    .command("setup")
    .description("get what is missing: an engine, the image, Ollama and the models")
    .option("--yes", "install system packages without asking")
    .option("--offline", "ask no image registry and no model library")
    .action(async (flags) => exitWith(await (await load("setup")).setupCommand(flags)));
  optionFlags(setup, ["servers"]);

  program
    .command("image")
    .description("manage the worker image")
    .command("build")
    .description("build the worker image now, rather than on first use")
    .argument("[name]", '"toolchain", "analysers", an image of your own to put the worker on, or service=IMAGE')
    .option("--offline", "assemble the base with no registry")
    .option("--tag <name>", "also give it this name, such as one in your registry")
    .option("--output <file>", "also write it as a tar")
    .action(async (name, flags) => exitWith(await (await load("image")).imageBuildCommand(name, flags)));

  return program;
}
