// The tools that run a job to its end.
import { join } from "node:path";
import { run } from "../library/run.js";
import { type Options, settingsFrom } from "../options/settings.js";
import { type Action, action } from "./action.js";
import { Lane } from "./lane.js";
import { replyFor, replySchema } from "./reply.js";
import type { Roots } from "./roots.js";
import type { Tool } from "./tools.js";

const COMMAND_RUNS = 8;

export function jobActions(tools: readonly Tool[], roots: Roots, options: Options): Action[] {
  // Runs that use a model go one at a time, so that the operator's --slots holds however many calls come.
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
          const result = await run(await roots.confine(definition), {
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
