// The container's first process. It serves one task, and exits.
import { isUtf8 } from "node:buffer";
import type { Work } from "../contract/frames.js";
import { MAX_ANSWER_BYTES } from "../contract/protocol.js";
import { inspectConfinement } from "./confinement.js";
import { execute, watchMemory } from "./execute.js";
import { Link } from "./link.js";
import { type Ending, think } from "./loop.js";
import { readMount } from "./mount.js";

async function main(): Promise<void> {
  // Node opens its debugger on this signal, which any command in the container could send.
  process.on("SIGUSR1", () => {});
  const link = new Link();
  await link.next("hello");
  const confinement = inspectConfinement();
  // A worker with a network will call the model itself, and the time to load what that takes is before the task.
  if (confinement.interfaces.length > 1) await import("node:http");
  link.send({ type: "ready", confinement });

  const { attempt_id, files, work } = await link.next("task");
  const mount = readMount(files);
  link.send({ type: "mounted", sha256: mount.sha256 });

  if (work.kind === "impostor") return link.close(await handOver(link, work.argv, attempt_id));
  const ending = work.kind === "model" ? await think(link, work, mount.files) : await runCommand(work);
  link.send("failure" in ending ? ending : { type: "answer", attempt_id, ...ending });
  link.close("failure" in ending ? 1 : 0);
}

async function runCommand({ argv, stdin }: Extract<Work, { kind: "command" }>): Promise<Ending> {
  const { code, output } = await execute(argv, { maxBytes: MAX_ANSWER_BYTES, stdin });
  // Too much output is passed on, for the host to measure and name.
  if (output.length > MAX_ANSWER_BYTES || (code === 0 && isUtf8(output))) {
    return { text: output.toString(), cut_off: false };
  }
  const reason = code === 0 ? "the command's output is not valid UTF-8" : `the command exited with code ${code}`;
  return { type: "failed", failure: "command-failed", reason };
}

/** Gives the worker's stdout, and the lead's replies, to another program. */
async function handOver(link: Link, [program = "", ...args]: string[], attemptId: string): Promise<number> {
  const { spawn } = await import("node:child_process");
  const endIfStarved = watchMemory();
  const child = spawn(program, args, { env: { ...process.env, ATTEMPT_ID: attemptId } });
  child.stdout.pipe(process.stdout);
  child.stderr.pipe(process.stderr);
  child.stdin.on("error", () => {});
  void (async () => {
    for (;;) child.stdin.write(`${JSON.stringify(await link.next("reply"))}\n`);
  })();
  const code = await new Promise((resolve) => child.on("close", resolve));
  endIfStarved();
  // The container's exit code is never another program's to choose.
  return code === 0 ? 0 : 1;
}

void main();
