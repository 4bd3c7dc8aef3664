// What happens in a container between its start and its first command. The order is what keeps it sealed.
import { HOME } from "../contract/protocol.js";
import type { RunOptions } from "./command.js";
import { serveModel, usableModel } from "./model.js";
import type { Sandbox } from "./sandbox.js";
import { type FailedStep, Steps } from "./steps.js";
import { Workspace } from "./workspace.js";

/** `box` has its slice. `options` say where the steps' output goes, and when they are stopped. */
export async function setUp(box: Sandbox, options: RunOptions = {}): Promise<FailedStep | undefined> {
  const { contract } = box.plan;
  if (box instanceof Workspace) {
    for (const { path, text } of box.watch?.decoys ?? []) await box.write(`${HOME}/${path}`, text, 0o600);
  }
  const failed = await prepare(box, options);
  if (failed) return failed;
  if (box instanceof Workspace) await box.services?.offerTo(box);
  if (box instanceof Workspace && contract.kind === "command" && box.scope.settings.withModel)
    await serveModel(box, await usableModel(box.scope, box.scope.settings.models.worker));
  return undefined;
}

/** The hosts are open for the install and the script. With neither, they stay open, and the secrets stay out. */
async function prepare(box: Sandbox, options: RunOptions): Promise<FailedStep | undefined> {
  const { contract } = box.plan;
  const workspace = box instanceof Workspace ? box : undefined;
  const script = contract.kind === "command" ? contract.prepare : undefined;
  const variables = (await box.hosts?.open(workspace?.write.bind(workspace))) ?? {};
  const standInForGit = () => workspace?.heldBack?.standInForGit(workspace);
  if (!workspace?.installation && !script) {
    box.setEnv(variables);
    await standInForGit();
    return undefined;
  }

  const steps = new Steps(box, options, standInForGit);
  steps.addEnv(variables);
  const failed = await steps.untilFailure(async () => {
    await workspace?.installation?.run(workspace, steps);
    if (script) await steps.run("the script that prepares it", script);
  });
  // Nothing that had a way out lives on beside the command, or sees a secret.
  await box.killAll();
  const refusing = box.hosts?.close(`hosts are open only while ${script ? "--prepare" : "the install"} runs`);
  // A suite behaves otherwise behind a proxy, so after an install there is one only to show a watcher what is tried.
  if (refusing && (box.watch || !workspace?.installation)) box.setEnv(refusing);
  if (!failed) await workspace?.heldBack?.deliver(workspace);
  return failed;
}
