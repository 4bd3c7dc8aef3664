import { constants } from "node:os";
import { memoryKills } from "./confinement.js";
import { SLICE } from "./mount.js";

export interface Execution {
  /** As a shell reports it: 127 for a missing program, and 128 plus the number of a signal. */
  code: number;
  /** Just over `maxBytes` if the program was stopped for printing too much. */
  output: Buffer;
}

interface Options {
  maxBytes: number;
  stdin?: string;
  timeoutMs?: number;
}

/** How long a finished program's pipe may stay open, held by something that it left behind. */
const DRAIN_MS = 1000;

const SIGKILLED = 128 + constants.signals.SIGKILL;

/**
 * At the memory limit the kernel kills one process, and the rest of its pipeline may still report success. Call what
 * this returns after a program has run: if there was such a kill, the container ends too, for its engine to say why.
 */
export function watchMemory(): () => void {
  const before = memoryKills();
  return () => {
    if (memoryKills() > before) process.exit(SIGKILLED);
  };
}

/** Runs a program in /slice. Its stderr becomes the worker's. */
export async function execute([program = "", ...args]: string[], options: Options): Promise<Execution> {
  const { spawn } = await import("node:child_process");
  const endIfStarved = watchMemory();
  const child = spawn(program, args, {
    cwd: SLICE,
    env: { ...process.env, HOME: "/tmp", TMPDIR: "/tmp" },
    detached: true,
  });
  const killGroup = () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  };
  const timer = options.timeoutMs ? setTimeout(killGroup, options.timeoutMs) : undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    if (bytes <= options.maxBytes) chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > options.maxBytes) killGroup();
  });
  child.stderr.pipe(process.stderr);
  child.stdin.on("error", () => {}).end(options.stdin);

  const code = await new Promise<number>((resolve) => {
    child.on("error", (error) => {
      console.error(`${program} could not be started: ${error.message}`);
      resolve(127);
    });
    child.on("exit", (exitCode, signal) => {
      const finish = () => resolve(exitCode ?? 128 + (signal ? constants.signals[signal] : 0));
      killGroup();
      child.on("close", finish);
      setTimeout(finish, DRAIN_MS);
    });
  });
  clearTimeout(timer);
  endIfStarved();
  return { code, output: Buffer.concat(chunks).subarray(0, options.maxBytes + 1) };
}
