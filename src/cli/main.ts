import { CommanderError } from "commander";
import { disarm } from "../report/workflow.js";
import { createProgram } from "./program.js";

const USAGE_ERROR = 2;

export async function main(argv: string[]): Promise<number> {
  for (const stream of [process.stdout, process.stderr]) {
    // A reader that has seen enough, as `head` has, is no fault.
    stream.on("error", () => {});
    if (process.env.GITHUB_ACTIONS) disarm(stream);
  }
  let code = 0;
  try {
    await createProgram((result) => (code = result)).parseAsync(argv);
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE_ERROR;
    const { explain } = await import("./explain.js");
    process.stderr.write(explain(error));
    return USAGE_ERROR;
  }
}
