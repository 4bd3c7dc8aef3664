// What the measurements with a real model share.
import { Command } from "commander";
import type { RunOptions } from "../src/index.js";
import { Progress } from "../src/report/progress.js";
import { scratchFolder } from "./measure.js";

export function modelCommand(description: string): Command {
  return new Command()
    .description(description)
    .requiredOption("--ollama <url>", "a running Ollama")
    .requiredOption("--model <name>", "the model for the workers")
    .option("--lead-model <name>", "the model for every other role (default: the same)")
    .option("--every <n>", "take every nth case", Number, 1)
    .option("--runs-dir <folder>", "keep the runs here");
}

/** Nothing is cached, and one call runs at a time, so that tokens and times are those of a first run. */
export function runOptions(flags: { ollama: string; model: string; leadModel?: string; runsDir?: string }): RunOptions {
  const progress = new Progress({ write: (text) => process.stderr.write(text) }, process.env);
  return {
    ollama: [flags.ollama],
    workerModel: flags.model,
    leadModel: flags.leadModel ?? flags.model,
    runsDir: flags.runsDir ?? scratchFolder(),
    cache: false,
    concurrency: 1,
    onEvent: (event) => progress.show(event),
  };
}
