import type { Command } from "commander";
import { filesOutFlags, optionFlags, reportFlags } from "./flags.js";
import { load } from "./load.js";
import { aroundDashes, MODEL_OPTIONS, WORKSPACE_GROUPS, workspaceFlags } from "./workspace-flags.js";

const HELP = `
Examples:
  porthole exec ./stranger -- npm test
  porthole exec --install -- npm run lint
  porthole exec --image python:3.13 --patch fix.patch -- python -m black .
  porthole exec --with-model --max-tokens 20000 -- python3 agent.py

Exit codes: the command's own. 124 is a timeout, 125 a failure of porthole's, and 137 out of memory.
If the command exits 0 and a finding reaches --fail-on, it is 1.`;

export function addExecCommand(program: Command, exitWith: (code: number) => void): void {
  const exec = program
    .command("exec")
    .description("run a command on a copy of a folder, in a throwaway container")
    .usage("[path] [options] -- command [arg...]")
    .argument("[words...]")
    .option("--watch", "report what it did: programs, files outside the folder, connections")
    .addHelpText("after", HELP)
    .action(async (words: string[], flags) => {
      const { path, strays, command } = aroundDashes(words);
      if (command.length === 0 || strays.length > 0)
        exec.error("error: give at most one path, then -- and the command, as in: porthole exec ./app -- npm test");
      exitWith(await (await load("exec")).execCommand(path, command, flags));
    });
  filesOutFlags(
    reportFlags(optionFlags(workspaceFlags(exec), ["gate", "withModel", ...MODEL_OPTIONS, ...WORKSPACE_GROUPS])),
  );
}
