import type { Command } from "commander";
import { filesOutFlags, optionFlags, reportFlags } from "./flags.js";
import { load } from "./load.js";
import { aroundDashes, WORKSPACE_GROUPS, workspaceFlags } from "./workspace-flags.js";

const HELP = `
Examples:
  porthole test ./stranger
  porthole test --dry-run
  porthole test --image golang -- go test -v ./parser

Exit codes: those of exec. It is also 1 if no tests were found.`;

export function addTestCommand(program: Command, exitWith: (code: number) => void): void {
  const test = program
    .command("test")
    .description("install a project from your own registries, and run its tests sealed")
    .usage("[path] [options] [-- command [arg...]]")
    .argument("[words...]")
    .option("--dry-run", "print how it would be installed and tested, and stop")
    .option("--watch", "report what it did: programs, files outside the folder, connections")
    .addHelpText("after", HELP)
    .action(async (words: string[], flags) => {
      const { path, strays, command } = aroundDashes(words);
      if (strays.length > 0) test.error("error: give at most one path, and a command only after --");
      exitWith(await (await load("test")).testCommand(path, command, flags));
    });
  filesOutFlags(reportFlags(optionFlags(workspaceFlags(test), ["gate", ...WORKSPACE_GROUPS])));
}
