// The two ways in which a window reaches /slice.
import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import type Docker from "dockerode";
import { removeFolder } from "../../host/staging.js";
import type { StagedFile } from "../backend.js";
import { socketPath } from "./address.js";
import { create, dial, type Engine, hasSecurityOption, patience, remove } from "./client.js";
import { writeFiles } from "./staging.js";

export const SLICE = "/slice";

export type Mount = Pick<Docker.HostConfig, "Binds" | "Mounts">;

export interface Delivery {
  kind: "bind" | "volume";
  mount: Mount;
  fill(files: readonly StagedFile[]): Promise<void>;
  /** Call it once the container is gone. It never rejects. */
  remove(): Promise<void>;
}

/** Mounts the folder itself. There is no such way to a remote engine, or for a path that the engine would misread. */
export function byBind(engine: Pick<Engine, "address" | "brand" | "info">, folder: string): Delivery | undefined {
  if (!socketPath(engine.address)) return undefined;
  // Only Binds can relabel, and it splits at colons. Mounts never makes a missing source, but Podman splits it at commas.
  const relabel = hasSecurityOption(engine.info, "selinux");
  const needsBinds = relabel || (engine.brand === "Podman" && /[,"]/.test(folder));
  if (needsBinds && folder.includes(":")) return undefined;
  return {
    kind: "bind",
    mount: needsBinds
      ? { Binds: [`${folder}:${SLICE}:ro${relabel ? ",Z" : ""}`] }
      : { Mounts: [{ Type: "bind", Source: folder, Target: SLICE, ReadOnly: true }] },
    fill: async (files) => writeFiles(folder, files),
    remove: () => removeFolder(folder),
  };
}

/** Whether a container that has not started yet would see this very folder, and not an empty one of the same name. */
export async function seesFolder({ docker }: Engine, id: string, folder: string): Promise<boolean> {
  const marker = randomBytes(8).toString("hex");
  writeFileSync(join(folder, marker), "");
  try {
    await dial(docker, { path: `/containers/${id}/archive?`, method: "HEAD", options: { path: `${SLICE}/${marker}` } });
    return true;
  } catch {
    return false;
  } finally {
    rmSync(join(folder, marker), { force: true });
  }
}

/** Uploads the folder into a volume. An engine writes only through a writable mount, which a never-started loader has. */
export async function byVolume(
  { docker }: Engine,
  folder: string,
  { Image, Labels }: { Image: string; Labels: Record<string, string> },
): Promise<Delivery> {
  const name = `porthole-${randomBytes(12).toString("hex")}`;
  await dial(docker, { path: "/volumes/create", method: "POST", options: { Name: name, Labels } });
  return {
    kind: "volume",
    mount: { Binds: [`${name}:${SLICE}:ro,nocopy`] },
    async fill(files) {
      writeFiles(folder, files);
      if (files.length === 0) return;
      const HostConfig = {
        Binds: [`${name}:${SLICE}:nocopy`],
        NetworkMode: "none",
        LogConfig: { Type: "none", Config: {} },
      };
      const { default: tar } = await import("tar-fs");
      const loader = await create(docker, { Image, Labels, HostConfig });
      const executables = new Set(files.filter((file) => file.executable).map((file) => file.name));
      try {
        const archive = tar.pack(folder, {
          entries: [...new Set(files.map((file) => file.name.replace(/\/.*/, "")))],
          map: (header) => {
            const mode = header.type === "directory" || executables.has(header.name) ? 0o755 : 0o644;
            return { ...header, mode, uid: 0, gid: 0 };
          },
        });
        await loader.container.putArchive(Readable.from(archive), { path: SLICE, abortSignal: patience() });
      } finally {
        await remove(loader.container);
      }
    },
    async remove() {
      await Promise.all([remove(docker.getVolume(name)), removeFolder(folder)]);
    },
  };
}
