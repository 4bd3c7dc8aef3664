import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { systemCode } from "../contract/errors.js";
import { ownProgram } from "../contract/runtime.js";
import { threePipes } from "./pipes.js";
import { spawnTraced } from "./tracer.js";

/** Where a task's programs run. */
export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

interface Stdio {
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
  /** With this, the program runs under the tracer. */
  trace?: Writable;
}

/**
 * Runs a program or a shell script, and then kills all that it left running. Gives its exit code as a shell does: 127 for a program that
 * is missing, 126 for one that cannot be run, and 128 plus the number of a signal.
 */
export async function execute(command: string[] | string, place: Place, stdio: Stdio): Promise<number> {
  const [program = "", ...args] = typeof command === "string" ? [...shell(), "-c", command] : command;
  const [input, output, errors] = await threePipes();
  const writer = (fd: number) => new Socket({ fd, readable: false, writable: true });
  const reader = (fd: number) => new Socket({ fd, readable: true, writable: false });
  // When one end of any of these closes, so does the other, and the program meets that as it would in a shell's pipeline.
  void pipeline(stdio.stdin, writer(input.write)).catch(() => {});
  const drained = Promise.allSettled([
    pipeline(reader(output.read), stdio.stdout),
    pipeline(reader(errors.read), stdio.stderr),
  ]);

  const own = [input.read, output.write, errors.write];
  let code: number;
  try {
    const traced = stdio.trace && spawnTraced([program, ...args], place, own, stdio.trace);
    const child = traced?.child ?? spawn(program, args, { ...place, stdio: own, detached: true });
    await once(child, "spawn");
    for (const fd of own) closeSync(fd);
    const [exitCode, signal]: [number | null, NodeJS.Signals] = (await once(child, "exit")) as never;
    code = exitCode ?? 128 + constants.signals[signal];
    await traced?.lastLine();
  } catch (error) {
    const isMissing = systemCode(error) === "ENOENT";
    writeSync(errors.write, `${program}: ${isMissing ? "not found" : `cannot be run (${systemCode(error)})`}\n`);
    for (const fd of own) closeSync(fd);
    code = isMissing ? 127 : 126;
  }
  killAll();
  await drained;
  return code;
}

function shell(): string[] {
  return existsSync("/bin/sh") ? ["/bin/sh"] : ownProgram("sh");
}

/** Every process of the container but the worker. */
export function killAll(): void {
  // Anywhere else than in a container of its own, this would end all of the user's processes.
  if (process.pid !== 1) throw new Error("the worker is not its container's first process");
  try {
    process.kill(-1, "SIGKILL");
  } catch {
    // There is none.
  }
}
