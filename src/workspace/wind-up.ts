// What is taken from a container when its work is over.
import type { Effects } from "../contract/result.js";
import type { Returned } from "../material/returned/index.js";
import type { Sandbox } from "./sandbox.js";
import { Workspace } from "./workspace.js";

/** Ends every process, and gives a workspace's changes. A watched one's come with their bytes, which may hold a decoy. */
export async function windUp(box: Sandbox, withBytes: boolean): Promise<Returned | undefined> {
  if (!(box instanceof Workspace)) return undefined;
  await box.killAll();
  const returned = await box.collect(withBytes || box.watch !== undefined);
  await box.watch?.inspect(returned);
  return returned;
}

/** What the host has seen a container's programs do. Ask once. */
export function observedIn({ hosts, watch }: Sandbox): Pick<Effects, "connections" | "watch"> {
  const connections = hosts?.connections;
  return { ...(hosts && { connections }), ...(watch && { watch: watch.finish(connections) }) };
}
