import type { Command } from "commander";
import { collect, optionFlags, RUN_GROUPS, reviewFlags, wholeNumber } from "./flags.js";
import { load } from "./load.js";

export function addMcpCommand(program: Command, exitWith: (code: number) => void): void {
  const mcp = program
    .command("mcp")
    .description("serve triage, review and your own jobs to an agent, over MCP on stdio")
    .requiredOption("--root <folder>", "a folder that callers may read; repeat it for more", collect)
    .option("--job <file>", "offer this job as a tool; repeat it for more", collect)
    .option(
      "--exec [image]",
      "also offer commands and workspaces on copies of the roots, in this image or the default one",
    )
    .option("--wait <seconds>", "a call that takes longer gives an id to wait on", wholeNumber(1, 86_400), 45)
    .addHelpText(
      "after",
      "\nExamples:\n  porthole mcp --root /var/log/shop\n  porthole mcp --root . --job jobs/licences.yaml",
    )
    .action(async (flags) => exitWith(await (await load("mcp")).mcpCommand(flags)));
  optionFlags(reviewFlags(mcp), [...RUN_GROUPS, "install"], { failOn: "the job's" });
}
