// Gives the worker's user a name in a user's image. Some programs, such as initdb and ssh, refuse a user without one.
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import { extract } from "tar-stream";
import { create, dial, remove, statusOf } from "./client.js";

const MAX_BYTES = 2 ** 20;
const ENTRIES = { passwd: "worker:x:65532:65532::/home/worker:/bin/sh\n", group: "worker:x:65532:\n" };

/** The image's /etc/passwd and /etc/group with the worker added, where they lack its id. No program of the image runs. */
export async function accountsFor(
  docker: Docker,
  Image: string,
  Labels: Record<string, string>,
): Promise<Record<string, string>> {
  const { container } = await create(docker, { Image, Labels, HostConfig: { NetworkMode: "none" } });
  try {
    const files: Record<string, string> = {};
    for (const [name, entry] of Object.entries(ENTRIES)) {
      const own = await fileOf(docker, container.id, `/etc/${name}`);
      if (own !== undefined && !/^[^:\n]*:[^:\n]*:65532:/m.test(own))
        files[name] = own.replace(/[^\n]$/, "$&\n") + entry;
    }
    return files;
  } finally {
    await remove(container);
  }
}

/** Empty for a file that is absent, and undefined for one that is better left alone, such as a link. */
async function fileOf(docker: Docker, id: string, path: string): Promise<string | undefined> {
  const request = { path: `/containers/${id}/archive?`, options: { path }, isStream: true };
  const archive = await dial<Readable>(docker, request).catch((error) =>
    statusOf(error) === 404 ? undefined : Promise.reject(error),
  );
  if (!archive) return "";
  const entries = extract();
  archive.on("error", (error) => entries.destroy(error)).pipe(entries);
  try {
    for await (const entry of entries) {
      const { type, size = 0 } = entry.header;
      return type === "file" && size <= MAX_BYTES ? await text(Readable.from(entry)) : undefined;
    }
    return "";
  } finally {
    archive.destroy();
  }
}
