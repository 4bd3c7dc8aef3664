import { spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";

export type Command = readonly [program: string, ...args: string[]];

/** The first program of that name on PATH, or else in `otherFolders`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, otherFolders: string[] = []): string | undefined {
  const folders = [...(env.PATH ?? "").split(delimiter).filter(Boolean), ...otherFolders];
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

/** Runs a command in the operator's view. Its output is progress, so all of it goes to stderr. */
export async function runCommand(command: Command, env: NodeJS.ProcessEnv): Promise<void> {
  const [program, ...args] = command;
  const [code, signal] = await once(spawn(program, args, { env, stdio: ["inherit", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`\`${command.join(" ")}\` ended with ${signal ?? `status ${code}`}`);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
