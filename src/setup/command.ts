import { spawn } from "node:child_process";
import { once } from "node:events";

type Command = readonly [program: string, ...args: string[]];

/** Runs a command, and shows its output, on stderr, only if it fails. sudo asks for a password on the terminal itself. */
export async function runCommand(command: Command, env: NodeJS.ProcessEnv): Promise<void> {
  const [program, ...args] = command;
  const child = spawn(program, args, { env, stdio: ["inherit", "pipe", "pipe"] });
  const output: Buffer[] = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => output.push(chunk));
  const [code, signal] = await once(child, "close");
  if (code === 0) return;
  process.stderr.write(Buffer.concat(output));
  throw new Error(`\`${command.join(" ")}\` ended with ${signal ?? `status ${code}`}`);
}
