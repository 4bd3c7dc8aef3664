import * as z from "zod";
import { execJob } from "../apps/exec/index.js";
import type { Roots } from "./roots.js";
import { parent_run_id, type Tool, text, tool, where } from "./tools.js";

/** The image is the operator's choice: a caller that could name one could have the engine fetch anything. */
export function execTool(roots: Roots, image: string | undefined): Tool {
  const input = z.strictObject({
    command: z
      .array(z.string().max(100_000))
      .min(1)
      .describe('The program and its arguments, such as ["sh", "-c", "npm test"].'),
    path: text.optional().describe(`The folder whose copy the command starts in. ${where(roots)}`),
    env: z.record(z.string(), z.string()).optional(),
    timeout_seconds: z.number().positive().max(3600).optional(),
    parent_run_id,
  });
  return tool({
    name: "exec",
    description:
      "Run a command on a copy of a folder, in a throwaway container with no network. The folder itself does not change. Gives the exit code, the end of the output, and the files that changed in the copy.",
    input,
    givesResults: false,
    job: ({ command, path, env, timeout_seconds: timeoutSeconds }) => ({
      ...execJob({ command, path, env, timeoutSeconds, image }),
      directory: roots.first,
    }),
  });
}
