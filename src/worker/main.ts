// The container's first process. It takes one slice, does with it as the lead says, and ends with the lead's connection.
import type { LeadFrame } from "../contract/frames.js";
import { HOME, WORKSPACE } from "../contract/protocol.js";
import { ChangeWatch } from "./changes.js";
import { Commands } from "./commands.js";
import { inspectConfinement } from "./confinement.js";
import { makeHome } from "./home.js";
import { imageEnvironment } from "./image.js";
import { Link } from "./link.js";
import { serveLocalhost } from "./localhost.js";
import { readMount, SLICE } from "./mount.js";
import { commandOrders, fileOrders, modelOrders } from "./orders.js";
import { portOrders } from "./ports.js";
import { makeWorkspace } from "./workspace.js";

type Task = Extract<LeadFrame, { type: "task" }>;

// Any command could send these: `pkill -f node` sends one, and on SIGUSR1 Node opens its debugger.
for (const signal of ["SIGINT", "SIGTERM", "SIGUSR1"]) process.on(signal, () => {});

const link = new Link(process);
link.serve({
  async hello() {
    const confinement = inspectConfinement();
    // A worker with a network will call the model itself, and the time to load what that takes is before the task.
    if (confinement.interfaces.length > 1) await import("node:http");
    await serveLocalhost();
    link.send({ type: "ready", confinement });
  },
  async task(task) {
    const sha256 = task.tree === undefined ? takeWindows(task) : await takeTree(task, task.tree);
    link.serve(portOrders(link));
    link.send({ type: "mounted", sha256 });
  },
});

function takeWindows(task: Task): string {
  const { sha256, contents } = readMount();
  const env = { ...imageEnvironment(), HOME: "/tmp", TMPDIR: "/tmp" };
  const commands = new Commands({ cwd: SLICE, env, taskEnv: task.env, writable: ["/tmp"] });
  link.serve({ ...commandOrders(link, commands), ...modelOrders(link, commands, task, contents) });
  return sha256;
}

async function takeTree(task: Task, stream: number): Promise<string> {
  const { sha256, manifest } = await makeWorkspace(link.accept(stream));
  const writable = [WORKSPACE, "/tmp", HOME];
  const env = makeHome(imageEnvironment());
  const commands = new Commands({ cwd: WORKSPACE, env, taskEnv: task.env, writable });
  link.serve({
    ...commandOrders(link, commands),
    ...modelOrders(link, commands, task),
    ...fileOrders(link, writable, new ChangeWatch(WORKSPACE, manifest)),
  });
  return sha256;
}
