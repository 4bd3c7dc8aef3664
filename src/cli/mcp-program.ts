import type { Command } from "commander";
import { collect, optionFlags, RUN_GROUPS, reviewFlags } from "./flags.js";
import { load } from "./load.js";

export function addMcpCommand(program: Command, exitWith: (code: number) => void): void {
  const mcp = program
    .command("mcp")
    .description("serve triage, review and your own jobs to an agent, over MCP on stdio")
    .requiredOption("--root <folder>", "a folder that callers may read; repeat it for more", collect)
    .option("--job <file>", "offer this job as a tool; repeat it for more", collect)
    .option("--exec [image]", "also let callers run commands on copies of the roots, in this image or the default one")
    .addHelpText(
      "after",
      "\nExamples:\n  porthole mcp --root /var/log/shop\n  porthole mcp --root . --job jobs/licences.yaml",
    )
    .action(async (flags) => exitWith(await (await load("mcp")).mcpCommand(flags)));
  optionFlags(reviewFlags(mcp), [...RUN_GROUPS, "install"], { failOn: "the job's" });
}
