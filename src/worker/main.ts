// The container's first process. It takes one slice, does with it as the lead says, and ends with the lead's connection.

import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import type { LeadFrame } from "../contract/frames.js";
import { watchChanges } from "./changes.js";
import { inspectConfinement } from "./confinement.js";
import { restoreDownloads, sendDownloads } from "./downloads.js";
import { execute, type Place } from "./execute.js";
import { imageEnvironment } from "./image.js";
import { watchLimits } from "./limits.js";
import { Link } from "./link.js";
import { serveLocalhost } from "./localhost.js";
import { openFiles, readMount, SLICE } from "./mount.js";
import { serveProxy } from "./proxy.js";
import { plantDecoys } from "./tracer.js";
import { makeWorkspace, WORKSPACE } from "./workspace.js";

const HOME = "/home/worker";

const ORDERS = [
  "use-proxy",
  "restore-downloads",
  "send-downloads",
  "plant",
  "run",
  "think",
  "impersonate",
  "send-changes",
] as const;

async function main(): Promise<void> {
  // Node opens its debugger on this signal, which any command in the container could send.
  process.on("SIGUSR1", () => {});
  const link = new Link();
  await link.next("hello");
  const confinement = inspectConfinement();
  // A worker with a network will call the model itself, and the time to load what that takes is before the task.
  if (confinement.interfaces.length > 1) await import("node:http");
  await serveLocalhost();
  link.send({ type: "ready", confinement });

  const task = await link.next("task");
  const workspace = task.tree === undefined ? undefined : await makeWorkspace(link.stream(task.tree));
  const sendChanges = workspace && watchChanges(WORKSPACE, workspace.manifest);
  const mount = workspace ? undefined : readMount();
  const place = workspace ? inWorkspace(task.env) : inSlice(task.env);
  link.send({ type: "mounted", sha256: workspace?.sha256 ?? mount?.sha256 ?? "" });

  let proxy: Promise<void> | undefined;
  for (;;) {
    const order = await link.next(...ORDERS);
    switch (order.type) {
      case "use-proxy":
        proxy ??= serveProxy(link);
        await proxy;
        Object.assign(place.env, order.env, task.env);
        break;
      case "restore-downloads":
        await restoreDownloads(HOME, link.stream(order.stream));
        break;
      case "send-downloads":
        await sendDownloads(HOME, link.stream(order.stream));
        break;
      case "plant":
        plantDecoys(HOME, order.decoys);
        break;
      case "run":
        await runProgram(link, order, place);
        break;
      case "think": {
        const { think } = await import("./loop.js");
        const ending = await think(order, { files: openFiles(task.files, mount?.contents), place, link });
        link.send("failure" in ending ? ending : { type: "answer", attempt_id: task.attempt_id, ...ending });
        if ("failure" in ending || !workspace) await link.close("failure" in ending ? 1 : 0);
        break;
      }
      case "impersonate":
        return link.close(await impersonate(link, order.argv, task.attempt_id));
      case "send-changes":
        await sendChanges?.(link.stream(order.stream), { withBytes: order.with_bytes });
    }
  }
}

function inSlice(env: NodeJS.ProcessEnv | undefined): Place {
  return { cwd: SLICE, env: { ...imageEnvironment(), HOME: "/tmp", TMPDIR: "/tmp", ...env } };
}

function inWorkspace(env: NodeJS.ProcessEnv | undefined): Place {
  // Some backends cannot give the folder itself to the worker's user, and git refuses a repository that is another's.
  writeFileSync(`${HOME}/.gitconfig`, `[safe]\n\tdirectory = ${WORKSPACE}\n`);
  const user = { HOME, USER: "worker", LOGNAME: "worker", PWD: WORKSPACE, TMPDIR: "/tmp" };
  return { cwd: WORKSPACE, env: { ...imageEnvironment(), ...user, ...env } };
}

async function runProgram(link: Link, order: Extract<LeadFrame, { type: "run" }>, place: Place): Promise<void> {
  const limitsHit = watchLimits(link, place.cwd === WORKSPACE ? ["/tmp", WORKSPACE, HOME] : ["/tmp"]);
  const stdio = {
    stdin: link.stream(order.stdin),
    // Nothing comes in on these two, but only a stream that is read learns that the lead has closed it.
    stdout: link.stream(order.stdout).resume(),
    stderr: link.stream(order.stderr).resume(),
    trace: order.trace === undefined ? undefined : link.stream(order.trace),
  };
  const code = await execute(order.program, place, stdio);
  link.send({ type: "exited", code, hit: await limitsHit() });
}

/** Gives the worker's stdout, and the lead's replies, to another program. */
async function impersonate(link: Link, [program = "", ...args]: string[], attemptId: string): Promise<number> {
  const limitsHit = watchLimits(link);
  const child = spawn(program, args, { env: { ...imageEnvironment(), ATTEMPT_ID: attemptId } });
  child.stdout.pipe(process.stdout);
  child.stderr.pipe(process.stderr);
  child.stdin.on("error", () => {});
  void (async () => {
    for (;;) child.stdin.write(`${JSON.stringify(await link.next("reply"))}\n`);
  })();
  const code = await new Promise((resolve) => child.on("close", resolve));
  await limitsHit();
  // The container's exit code is never another program's to choose.
  return code === 0 ? 0 : 1;
}

void main();
