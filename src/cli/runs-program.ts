import { type Command, InvalidArgumentError } from "commander";
import { ageMs } from "../contract/age.js";
import { filesOutFlags, optionFlags, RUN_GROUPS, reportFlags, wholeNumber } from "./flags.js";
import { load } from "./load.js";

const RUN = "a run's id or directory (default: the latest)";

const EXAMPLES = `
Examples:
  porthole runs show --html report.html
  porthole runs verify 20260301-101500-3fa9
  porthole runs prune --keep 20 --older-than 30d`;

export function addRunsCommands(runs: Command, exitWith: (code: number) => void): void {
  const commands = () => load("runs");
  runs.addHelpText("after", EXAMPLES);

  const list = runs
    .command("list")
    .description("list the runs, newest first")
    .action(async (flags) => exitWith(await (await commands()).listCommand(flags)));
  listingFlags(list);

  const show = runs
    .command("show")
    .description("print a run's report and the tree of its tasks")
    .argument("[run]", RUN)
    .action(async (name, flags) => exitWith(await (await commands()).showCommand(name, flags)));
  reportFlags(optionFlags(show, ["store"]));

  const verify = runs
    .command("verify")
    .description("check a run's record and its inputs again, with no engine and no model")
    .argument("[run]", RUN)
    .option("--digest <hex>", "the digest that the run printed, which shows up a record that was rewritten whole")
    .addHelpText("after", "\nExit codes: 0 all holds, 1 the record or an input was changed, 2 usage error.")
    .action(async (name, flags) => exitWith(await (await commands()).verifyCommand(name, flags)));
  listingFlags(verify);

  const resume = runs
    .command("resume")
    .description("finish a run without redoing what was accepted")
    .argument("[run]", RUN)
    .action(async (name, flags) => exitWith(await (await load("jobs")).resumeCommand(name, flags)));
  filesOutFlags(
    reportFlags(
      optionFlags(resume, [...RUN_GROUPS, "install", "hosts", "services"], { failOn: "as when the run began" }),
    ),
  );

  const prune = runs
    .command("prune")
    .description("remove old runs; one must meet every condition that you give")
    .option("--keep <n>", "keep this many of the newest", wholeNumber(0))
    .option("--older-than <age>", "remove only runs older than this, such as 12h or 30d", age)
    .option("--dry-run", "only say what would be removed")
    .action(async (flags) => exitWith(await (await commands()).pruneCommand(flags)));
  listingFlags(prune);
}

function listingFlags(command: Command): void {
  optionFlags(command.option("--json", "print one JSON object"), ["store"]);
}

function age(text: string): number {
  const ms = ageMs(text);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError("Give a whole number and one of s, m, h, d and w, such as 30d.");
}
