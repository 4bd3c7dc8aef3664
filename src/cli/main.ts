import { CommanderError } from "commander";
import { EXEC_FAILED } from "../contract/errors.js";
import { disarm } from "../report/workflow.js";
import { load } from "./load.js";
import { createProgram } from "./program.js";

export async function main(argv: string[]): Promise<number> {
  // `exec` and `test` pass their command's exit code on, and 2 is a common one.
  const failure = argv[2] === "exec" || argv[2] === "test" ? EXEC_FAILED : 2;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => stream === process.stdout && reportLostOutput(error, failure));
    if (process.env.GITHUB_ACTIONS) disarm(stream);
  }
  let code = 0;
  try {
    await createProgram((result) => (code = result)).parseAsync(argv);
    return code;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : failure;
    const { explain } = await load("explain");
    process.stderr.write(explain(error));
    return failure;
  }
}

/** A reader that has seen enough, as `head` has, is no fault. A result that was cut short must not pass for a success. */
function reportLostOutput(error: NodeJS.ErrnoException, exitCode: number): void {
  if (error.code === "EPIPE") return;
  process.stderr.write(`porthole: Cannot write the result: ${error.message}\nSend it somewhere else.\n`);
  process.once("exit", () => (process.exitCode = exitCode));
}
