import { Readable } from "node:stream";
import * as z from "zod";
import { type ExecOptions, execJob } from "../apps/exec/index.js";
import type { Roots } from "./roots.js";
import { parent_run_id, type Tool, text, tool, where } from "./tools.js";

/** The operator's choices. A caller that could name an image could have the engine fetch anything. */
export type ExecPolicy = Pick<ExecOptions, "image">;

export const MAX_TEXT_CHARS: number = 4 * 2 ** 20;

/** What `exec` and the tools of a workspace have in common. */
export const fields = {
  command: z
    .array(z.string().max(100_000))
    .min(1)
    .describe('The program and its arguments, such as ["sh", "-c", "npm test"].'),
  env: z.record(z.string(), z.string()).optional(),
  stdin: z.string().max(MAX_TEXT_CHARS).optional().describe("Its standard input."),
  timeout_seconds: z.number().positive().max(3600).optional(),
  watch: z
    .boolean()
    .optional()
    .describe("Report what is done, as findings: programs, files outside the folder, connections."),
};

export function execTool(roots: Roots, policy: ExecPolicy): Tool {
  const path = text.optional().describe(`The folder whose copy the command starts in. ${where(roots)}`);
  return tool({
    name: "exec",
    description:
      "Run a command on a copy of a folder, in a throwaway container with no network. The folder itself does not change. Gives the exit code, the end of the output, and the files that changed in the copy.",
    input: z.strictObject({ ...fields, path, parent_run_id }),
    givesResults: false,
    job: ({ command, path, env, watch, timeout_seconds: timeoutSeconds }) => ({
      ...execJob({ command, path, env, watch, timeoutSeconds, ...policy }),
      directory: roots.first,
    }),
    stdin: ({ stdin }) => (stdin === undefined ? undefined : Readable.from([Buffer.from(stdin)])),
  });
}
