import type { Command } from "commander";
import { collect, runFlags } from "./flags.js";

export function addMcpCommand(program: Command, exitWith: (code: number) => void): void {
  const mcp = program
    .command("mcp")
    .description("serve triage, review and your own jobs to an agent, over MCP on stdio")
    .requiredOption("--root <folder>", "a folder that callers may have read; repeat it for more", collect)
    .option("--job <file>", "offer this job as a tool; repeat it for more", collect)
    .option("--runs-dir <folder>", "where runs are recorded (default: .porthole/runs)")
    .option("--config <file>", "read defaults for these flags from a YAML or JSON file")
    .addHelpText(
      "after",
      "\nExamples:\n  porthole mcp --root /var/log/shop\n  porthole mcp --root . --job jobs/licences.yaml",
    )
    .action(async (flags) => exitWith(await (await import("./mcp.js")).mcpCommand(flags)));
  runFlags(mcp);
}
