// For the isolation probes: another program speaks to the lead, as one that had taken the worker over would.
import { spawn } from "node:child_process";
import { memoryKills } from "./confinement.js";
import { imageEnvironment } from "./image.js";
import { SIGKILLED } from "./limits.js";
import type { Link } from "./link.js";

/** Gives the program the worker's stdout and the lead's replies. The exit code that this gives is never its choice. */
export async function impersonate(link: Link, [program = "", ...args]: string[], attemptId: string): Promise<number> {
  const child = spawn(program, args, { env: { ...imageEnvironment(), ATTEMPT_ID: attemptId } });
  child.stdout.pipe(process.stdout);
  child.stderr.pipe(process.stderr);
  child.stdin.on("error", () => {});
  link.serve({ reply: (reply) => void child.stdin.write(`${JSON.stringify(reply)}\n`) });
  const code = await new Promise((resolve) => child.on("close", resolve));
  if (memoryKills() > 0) return SIGKILLED;
  return code === 0 ? 0 : 1;
}
