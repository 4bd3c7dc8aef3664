import type { Command } from "commander";
import { reportFlags, runFlags } from "./flags.js";

export function addRunsCommands(runs: Command, exitWith: (code: number) => void): void {
  const resume = runs
    .command("resume")
    .description("finish a run without redoing what was accepted")
    .argument("[run]", "a run's id or directory (default: the latest)")
    .action(async (name, flags) => exitWith(await (await import("./jobs.js")).resumeCommand(name, flags)));
  reportFlags(runFlags(resume));
}
