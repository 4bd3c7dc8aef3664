// The two ways in which a task's slice reaches a container: as windows under /slice, or as an exact tree in a workspace.
import { posix } from "node:path";
import type { BoxSpec } from "../../backend/backend.js";
import { PortholeError } from "../../contract/errors.js";
import type { Tree } from "../../contract/tree.js";
import { mounted, type NamedWindow, stage } from "../../material/stage.js";
import type { AttemptFolder } from "../../runs/attempt-folder.js";
import { admitOrWarn, boxSpecFor, networkFor } from "../../workspace/admission.js";
import { Sandbox, type SandboxPlan } from "../../workspace/sandbox.js";
import { Workspace } from "../../workspace/workspace.js";
import type { RunContext } from "../context.js";
import type { Pool } from "../scheduling/pool.js";
import { hostsFor, type Runner, type Task } from "../task.js";

/** One attempt's slice, on its way into a container. */
export interface Placement {
  /** The lines that the worker may cite from the start. */
  readonly windows: readonly NamedWindow[];
  /** Of all that the worker is given. A tree's is known once `start` has ended. */
  readonly sha256: string;
  /** Gives an admitted container, and stores what it gets. */
  start(folder: AttemptFolder): Promise<Sandbox>;
  close(): Promise<void>;
}

export async function placementFor({ context, pool }: Runner, task: Task): Promise<Placement> {
  if (task.worker.contract.workspace) return asTree(context, task);
  return asWindows(context, pool, task, await windowSpecFor(context, task));
}

export async function windowSpecFor(context: RunContext, { worker: { contract } }: Task): Promise<BoxSpec> {
  return boxSpecFor(context, { contract, network: await networkFor(context, contract, context.network) });
}

/** Books a container at once, so that it can start while the attempt waits its turn. */
function asWindows(context: RunContext, pool: Pool, task: Task, spec: BoxSpec): Placement {
  const booking = pool.book(spec);
  let staging: ReturnType<typeof stage> | undefined;
  // A thousand attempts may be waiting, and each staging is a second copy of its windows.
  const staged = () => (staging ??= stage(task.slice.windows));
  let box: Sandbox | undefined;
  return {
    get windows() {
      return staged().windows;
    },
    get sha256() {
      return staged().sha256;
    },
    async start(folder) {
      const { files, windows, sha256 } = staged();
      folder.writeWindows(files);
      const plan = { ...planFor(context, task, folder), network: spec.network, files: windows.map(mounted) };
      const channel = await booking.take(files, (candidate) => admitOrWarn(context, plan.contract, spec, candidate));
      box = new Sandbox(context, plan, channel, sha256);
      return box;
    },
    // The pool sees to it that the container is gone before the run ends.
    async close() {
      booking.cancel();
      box?.close().catch((error: unknown) => context.fail(error));
    },
  };
}

/** Its container is never started ahead, since the limits follow from the tree. */
function asTree(context: RunContext, task: Task): Placement {
  const { contract } = task.worker;
  const top = `/${task.slice.tree?.name ?? "."}`;
  const views = contract.kind === "model" ? task.slice.windows : [];
  const windows = views.map((view) => ({ ...view, name: posix.relative(top, `/${view.file}`) }));
  let box: Workspace | undefined;
  return {
    windows,
    get sha256() {
      return box?.sha256 ?? "";
    },
    async start(folder) {
      const network = await networkFor(context, contract, context.network);
      const files = windows.map((view) => ({ ...mounted(view), text: view.binary ? "" : view.text }));
      const plan = { ...planFor(context, task, folder), network, files };
      box = await Workspace.start(context, plan, await treeOf(context, task));
      folder.writeManifest(box.snapshot.manifest);
      return box;
    },
    close: async () => box?.close(),
  };
}

function planFor({ settings }: RunContext, task: Task, { id }: AttemptFolder): Omit<SandboxPlan, "network"> {
  const { worker, slice, signal } = task;
  return { id, contract: worker.contract, hosts: hostsFor(settings, task), folder: slice.tree?.path, signal };
}

async function treeOf({ job }: RunContext, { tree, slice, worker }: Task): Promise<Tree> {
  const listed = tree ?? (slice.tree && (await job.slicer.tree?.(slice.tree)));
  if (listed) return listed;
  const message = `The worker "${worker.contract.worker}" has a workspace, and its slice is not made of files in one folder.`;
  throw new PortholeError("usage", message, "Slice by all, directory or file, with inputs that share a folder.");
}
