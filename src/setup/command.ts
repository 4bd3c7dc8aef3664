import { spawn } from "node:child_process";
import { once } from "node:events";

type Command = readonly [program: string, ...args: string[]];

/** Runs a command in the operator's view. Its output is progress, so all of it goes to stderr. */
export async function runCommand(command: Command, env: NodeJS.ProcessEnv): Promise<void> {
  const [program, ...args] = command;
  const [code, signal] = await once(spawn(program, args, { env, stdio: ["inherit", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`\`${command.join(" ")}\` ended with ${signal ?? `status ${code}`}`);
}
