// What happens in a container between its start and its first command. The order is what keeps it sealed.
import { pipeline } from "node:stream/promises";
import { HOME } from "../contract/protocol.js";
import { Downloads } from "../network/downloads.js";
import type { CommandEnd, RunOptions } from "./command.js";
import { serveModel, usableModel } from "./model.js";
import type { Sandbox } from "./sandbox.js";
import { Workspace } from "./workspace.js";

/** A step that did not succeed. No command may follow it. */
export interface FailedStep extends CommandEnd {
  /** For a sentence, such as "the script that prepares it". */
  step: string;
}

/** `box` has its slice. `options` say where the steps' output goes, and when they are stopped. */
export async function setUp(box: Sandbox, options: RunOptions = {}): Promise<FailedStep | undefined> {
  const { contract } = box.plan;
  if (box instanceof Workspace) {
    for (const { path, text } of box.watch?.decoys ?? []) await box.write(`${HOME}/${path}`, text, 0o600);
  }
  await box.hosts?.open();

  if (contract.kind === "command" && contract.prepare) {
    const keepDownloads = await restoreDownloads(box, contract.prepare);
    const end = await box.run(contract.prepare, options);
    if (end.exit_code !== 0) return { ...end, step: "the script that prepares it" };
    // Nothing that had a way out lives on beside the command.
    await box.killAll();
    box.hosts?.close("hosts are open only while --prepare runs");
    await keepDownloads?.();
  }
  if (box instanceof Workspace) await box.services?.offerTo(box);
  if (
    box instanceof Workspace &&
    contract.kind === "command" &&
    "withModel" in box.scope.settings &&
    box.scope.settings.withModel
  )
    await serveModel(box, await usableModel(box.scope, box.scope.settings.models.worker));
  return undefined;
}

/** Gives the way to keep the script's downloads, if they are to be kept and none are yet. */
async function restoreDownloads(box: Sandbox, script: string): Promise<(() => Promise<void>) | undefined> {
  const { scope, plan, channel } = box;
  // A watched script must really download, and what it keeps could hold a decoy.
  if (!(box instanceof Workspace && box.hosts && !box.watch && scope.settings.cache && plan.folder)) return undefined;
  const terms = [await scope.image(plan.contract.image), script, plan.contract.env, plan.hosts];
  const downloads = new Downloads(scope.settings.env, { folder: plan.folder, manifest: box.snapshot.manifest, terms });
  const kept = downloads.open();
  if (kept) {
    const stream = channel.openStream().resume();
    const restored = box.order({ type: "restore-downloads", stream: stream.id }, "Cannot restore the downloads");
    await Promise.all([restored, pipeline(kept, stream).catch(() => {})]);
    return undefined;
  }
  return async () => {
    const stream = channel.openStream();
    const sent = box.order({ type: "send-downloads", stream: stream.id }, "Cannot keep the downloads");
    await Promise.all([sent, downloads.keep(stream, () => !box.over.aborted)]);
  };
}
