// The container that a task needs, and the tree that goes into it.

import type { BoxSpec } from "../../backend/backend.js";
import { PortholeError } from "../../contract/errors.js";
import { withoutCredentials } from "../../material/credentials.js";
import { treeBytes } from "../../material/tree.js";
import { hasCredentials } from "../../models/address.js";
import { limitsFor, networkFor } from "../../workspace/admission.js";
import { Workspace } from "../../workspace/workspace.js";
import { hostsFor, type Runner, type Task } from "../task.js";

const CREDENTIALS_LEFT_OUT = "it may hold credentials, and a host is allowed; --include-credentials keeps it";

type Host = Pick<Runner, "context" | "pool">;

/** `bytes` is the size of its tree, for a task with a workspace. */
export async function boxSpecFor(
  { context, pool }: Host,
  { worker }: Pick<Task, "worker">,
  bytes?: number,
): Promise<BoxSpec> {
  const { contract } = worker;
  const reach = {
    network: context.settings.network,
    sharesHostNetwork: pool.backend.sharesHostNetwork,
    hasCredentials: context.settings.servers.some(hasCredentials),
    usesTls: async () => (await context.endpoints()).usesTls,
  };
  return {
    image: await pool.image(contract.image),
    network: await networkFor(contract, reach),
    limits: limitsFor(contract.budget, bytes),
  };
}

export async function workspaceFor(runner: Host, task: Task): Promise<Workspace> {
  const { context, pool } = runner;
  const { contract } = task.worker;
  const whole = task.tree ?? (task.slice.tree && (await context.job.slicer.tree?.(task.slice.tree)));
  if (!whole) {
    const message = `The worker "${contract.worker}" has a workspace, and its slice is not made of files in one folder.`;
    throw new PortholeError("usage", message, "Slice by all, directory or file, with inputs that share a folder.");
  }
  const { settings } = context;
  const hasWayOut = hostsFor(settings, task).length > 0 && !settings.includeCredentials;
  const tree = hasWayOut ? withoutCredentials(whole, CREDENTIALS_LEFT_OUT) : whole;
  const spec = await boxSpecFor(runner, task, treeBytes(tree));
  const views = contract.kind === "model" ? task.slice.windows : [];
  return new Workspace({ pool, env: settings.env, signal: task.signal }, spec, tree, views);
}
