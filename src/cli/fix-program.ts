import { type Command, Option } from "commander";
import { AGENTS, DEFAULT_ATTEMPTS, MAX_ATTEMPTS } from "../apps/fix/agents.js";
import { collect, filesOutFlags, optionFlags, reportFlags, wholeNumber } from "./flags.js";
import { load } from "./load.js";
import { aroundDashes, MODEL_OPTIONS, WORKSPACE_GROUPS, workspaceFlags } from "./workspace-flags.js";

const HELP = `
Examples:
  porthole fix --patch fix.patch
  porthole fix ./app --check 'python3 -m unittest' --task 'Dates are a day off'
  porthole fix --agent mini-swe-agent --context-tokens 32768
  porthole fix --check 'npm run lint' --install -- npx eslint --fix .

A command after -- finds the task, with the check's output, in PORTHOLE_TASK.
Exit codes: 0 a patch was accepted or there is nothing to fix, 2 usage or set-up error, 3 no patch was accepted.`;

export function addFixCommand(program: Command, exitWith: (code: number) => void): void {
  const { own, other } = DEFAULT_ATTEMPTS;
  const fix = program
    .command("fix")
    .description("let a sealed worker mend a failing check, and accept its patch only on proof")
    .usage("[path] [options] [-- command [arg...]]")
    .argument("[words...]")
    .option("--check <script>", "a shell script that fails until it is mended (default: the tests, after an install)")
    .option("--task <text>", "what the worker is told, beside the check's output")
    .addOption(new Option("--agent <name>", "install and run this agent as the worker").choices(Object.keys(AGENTS)))
    .option(
      "--attempts <n>",
      `how many tries at most (default: ${own}, or ${other} for an agent or a command)`,
      wholeNumber(1, MAX_ATTEMPTS),
    )
    .option("--protect <glob>", "more files that a patch may not change; repeat it for more", collect)
    .addHelpText("after", HELP)
    .action(async (words: string[], flags) => {
      const { path, strays, command } = aroundDashes(words);
      if (strays.length > 0) fix.error("error: give at most one path, and a command only after --");
      exitWith(await (await load("fix")).fixCommand(path, command.length > 0 ? command : undefined, flags));
    });
  filesOutFlags(
    reportFlags(optionFlags(workspaceFlags(fix), ["maxEscalations", ...MODEL_OPTIONS, ...WORKSPACE_GROUPS])),
  );
}
