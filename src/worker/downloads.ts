// The package managers' caches in the home folder, on their way to the lead and back.
import { createReadStream, existsSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import type { Readable, Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { decodeEntries, encodeEntries, type Outgoing } from "../contract/tree-stream.js";

const CACHES = [
  ".cache",
  ".npm/_cacache",
  ".yarn/berry/cache",
  ".local/share/pnpm/store",
  ".bun/install/cache",
  ".cargo/registry/cache",
  ".m2/repository",
  ".gradle/caches/modules-2",
  "go/pkg/mod/cache/download",
];

/** Only regular files are kept. A stream that breaks off is one that the lead does not want. */
export async function sendDownloads(home: string, to: Writable): Promise<void> {
  function* filesIn(folder: string): Generator<Outgoing> {
    for (const name of readdirSync(folder)) {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) yield* filesIn(path);
      const header = { path: relative(home, path), mode: stats.mode & 0o755 };
      if (stats.isFile()) yield { header, body: { length: stats.size, chunks: createReadStream(path) } };
    }
  }
  function* all(): Generator<Outgoing> {
    for (const cache of CACHES) if (existsSync(join(home, cache))) yield* filesIn(join(home, cache));
  }
  await pipeline(encodeEntries(all()), to).catch(() => {});
}

/** What cannot be restored is downloaded again. */
export async function restoreDownloads(home: string, from: Readable): Promise<void> {
  try {
    for await (const { header, body } of decodeEntries(from)) {
      const { path, mode } = header as { path: string; mode: number };
      mkdirSync(dirname(join(home, path)), { recursive: true });
      await writeFile(join(home, path), body, { mode });
    }
  } catch {
    from.destroy();
  }
}
