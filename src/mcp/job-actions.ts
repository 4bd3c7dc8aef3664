// The tools that run a job to its end.
import { join } from "node:path";
import { PortholeError } from "../contract/errors.js";
import type { RunEvent } from "../contract/events.js";
import type { RunResult } from "../contract/result.js";
import type { JobDefinition } from "../jobs/definition.js";
import { type RunOptions, run } from "../library/run.js";
import { showRun } from "../library/show.js";
import { type Options, settingsFrom } from "../options/settings.js";
import { type Action, action } from "./action.js";
import { Lane } from "./lane.js";
import { replyFor, replySchema } from "./reply.js";
import type { Roots } from "./roots.js";
import type { Tool } from "./tools.js";

const COMMAND_RUNS = 8;

export function jobActions(tools: readonly Tool[], roots: Roots, options: Options): Action[] {
  // Jobs that use a model go one at a time, so that the operator's --slots holds however many of them come.
  const lanes = { models: new Lane(1), commands: new Lane(COMMAND_RUNS) };
  return tools.map((tool) =>
    action({
      ...tool,
      output: replySchema,
      async perform(input, call) {
        const definition = tool.job(input);
        const usesModel = definition.workers.some(({ command }) => !command);
        return lanes[usesModel ? "models" : "commands"].run(call, async () => {
          call.tell("Reading the inputs");
          const result = await runOrScan(await roots.confine(definition), {
            ...options,
            parentRunId: input.parent_run_id,
            stdin: tool.stdin?.(input),
            signal: call.signal,
            onEvent: (event) => call.show(event),
          });
          return replyFor(result, join(settingsFrom(options).runsDir, result.run_id), tool.givesResults);
        });
      },
    }),
  );
}

/** The scan of logs needs no model and no engine, so its likely cause is still the caller's if those are lacking. */
async function runOrScan(job: JobDefinition, options: RunOptions): Promise<RunResult> {
  let scanned: string | undefined;
  const onEvent = (event: RunEvent) => {
    if (event.type === "run-started" && event.likely_cause !== undefined) scanned = event.directory;
    options.onEvent?.(event);
  };
  try {
    return await run(job, { ...options, onEvent });
  } catch (error) {
    if (scanned === undefined || !(error instanceof PortholeError)) throw error;
    const soFar = await showRun(scanned);
    const summary = "No model read the logs, so there are no findings. `likely_cause` is from the scan alone.";
    return {
      ...soFar,
      status: "incomplete",
      summary,
      warnings: [`${error.message} ${error.remedy}`, ...soFar.warnings],
    };
  }
}
