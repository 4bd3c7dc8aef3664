// The tool `fix`. Like every other, it changes none of the caller's files: the patch is in its reply.
import { join } from "node:path";
import * as z from "zod";
import { MAX_ATTEMPTS } from "../apps/fix/agents.js";
import { fixReport } from "../contract/fix.js";
import { fix } from "../library/fix.js";
import { type Options, settingsFrom } from "../options/settings.js";
import { type Action, action } from "./action.js";
import type { ExecPolicy } from "./exec-tool.js";
import { Lane } from "./lane.js";
import { replySchema, short } from "./reply.js";
import type { Roots } from "./roots.js";
import { parent_run_id, text, where } from "./tools.js";

const MAX_PATCH_CHARS = 48_000;

export function fixAction(roots: Roots, policy: ExecPolicy, options: Options): Action {
  const lane = new Lane(1);
  const ofRun = { run_id: true, status: true, summary: true, warnings: true, directory: true, digest: true } as const;
  return action({
    name: "fix",
    description:
      "Mend a failing check on a copy of a folder. A local model works on it, or `command` if you give one, and the patch is accepted only if the original tests then run and pass in a fresh container. Gives the patch, or why each try was refused. The folder itself does not change.",
    input: z.strictObject({
      path: text.default(".").describe(`The project's folder. ${where(roots)}`),
      check: text
        .optional()
        .describe("A shell script that fails until it is mended. The default is the project's tests."),
      task: text.optional().describe("What the worker is told, beside the check's output."),
      command: z.array(z.string()).min(1).optional().describe("A program that makes the change, in the model's place."),
      attempts: z.int().min(1).max(MAX_ATTEMPTS).optional(),
      protect: z.array(text).max(100).optional().describe("More files that may not change, as .gitignore patterns."),
      parent_run_id,
    }),
    output: replySchema.pick(ofRun).extend({
      failed: z.boolean().describe("The check still fails, and there is no patch."),
      tokens: z.number(),
      fix: fixReport.optional(),
    }),
    perform: ({ path, parent_run_id: parentRunId, ...terms }, call) =>
      lane.run(call, async () => {
        // Only the operator's --install opens a registry.
        const { run_id, status, summary, warnings, usage, digest, ...result } = await fix(
          { ...terms, ...policy, install: false, ...(await roots.folder(path)) },
          { ...options, parentRunId, signal: call.signal, onEvent: (event) => call.show(event) },
        );
        const isLong = (result.fix?.patch?.length ?? 0) > MAX_PATCH_CHARS;
        const cut = isLong && { patch: result.fix?.patch?.slice(0, MAX_PATCH_CHARS), patch_is_partial: true };
        return {
          ...{ run_id, status, summary, digest, failed: status !== "complete", warnings: warnings.map(short) },
          tokens: usage.prompt_tokens + usage.output_tokens,
          fix: result.fix && { ...result.fix, ...cut },
          directory: join(settingsFrom(options).runsDir, run_id),
        };
      }),
  });
}
