import { existsSync, readdirSync, readFileSync } from "node:fs";

/**
 * The folder that holds this container's limits. It is nearly always the mount itself. But rootless Podman 4 shows a
 * container on the host network the host's whole hierarchy, with no path that leads to its own part. A cgroup lists only
 * the processes that the reader can see, so the one that lists `pid` is the container's.
 */
export function ownCgroup(mount: string, pid: number): string {
  const isVersion2 = existsSync(`${mount}/cgroup.controllers`);
  const folders = isVersion2 ? [mount] : [];
  for (const folder of folders) {
    try {
      if (readFileSync(`${folder}/cgroup.procs`, "utf8").split("\n").includes(String(pid))) return folder;
      const inner = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
      folders.push(...inner.map(({ name }) => `${folder}/${name}`));
    } catch {
      // It is another's, and has gone or is closed.
    }
  }
  return mount;
}
