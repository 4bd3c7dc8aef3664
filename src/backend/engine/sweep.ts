import type Docker from "dockerode";
import { fateOf, OWNER_LABEL } from "../../host/owner.js";
import { sweepFolders } from "../../host/staging.js";
import { patience, remove } from "./client.js";

/** By now a live lead on another machine has long since read its container's exit. */
const OLD_SECONDS = 24 * 3600;

/** Removes what dead leads left. It never rejects: a run does not fail over another's litter. */
export async function sweep(docker: Docker, stagingRoot: string, self: string, nowMs = Date.now()): Promise<void> {
  await Promise.allSettled([sweepEngine(docker, self, nowMs), sweepFolders(stagingRoot, self)]);
}

async function sweepEngine(docker: Docker, self: string, nowMs: number): Promise<void> {
  const labelled = () => ({ filters: { label: [OWNER_LABEL] }, abortSignal: patience() });
  const fate = (labels: Record<string, string> | null) => fateOf(labels?.[OWNER_LABEL] ?? "", self);

  const released = new Set<string | undefined>();
  for (const { Id, Labels, State, Created, Mounts } of await docker.listContainers({ all: true, ...labelled() })) {
    const abandoned = fate(Labels) === "unknown" && State === "exited" && nowMs / 1000 - Created > OLD_SECONDS;
    if (fate(Labels) !== "dead" && !abandoned) continue;
    await remove(docker.getContainer(Id));
    for (const mount of Mounts ?? []) released.add(mount.Name);
  }
  for (const { Name, Labels } of (await docker.listVolumes(labelled())).Volumes ?? []) {
    if (fate(Labels) === "dead" || released.has(Name)) await remove(docker.getVolume(Name));
  }
}
