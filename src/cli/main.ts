import { CommanderError } from "commander";
import { disarm } from "../report/workflow.js";
import { createProgram } from "./program.js";

const USAGE_ERROR = 2;

export async function main(argv: string[]): Promise<number> {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => stream === process.stdout && reportLostOutput(error));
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

/** A reader that has seen enough, as `head` has, is no fault. A result that was cut short must not pass for a success. */
function reportLostOutput(error: NodeJS.ErrnoException): void {
  if (error.code === "EPIPE") return;
  process.stderr.write(`porthole: Cannot write the result: ${error.message}\nSend it somewhere else.\n`);
  process.once("exit", () => (process.exitCode = USAGE_ERROR));
}
