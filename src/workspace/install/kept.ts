// A finished install, kept for the next run. It is a tar archive that only a container unpacks, followed by a seal.
import { randomBytes } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { chmod, type FileHandle, link, mkdir, open, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { crc32 } from "node:zlib";
import * as z from "zod";
import { sha256 } from "../../contract/protocol.js";
import { trimFolder } from "../../host/folders.js";
import { cacheHome } from "../../host/home.js";
import type { Checkout, Stamp } from "./checkout.js";

const GB = 2 ** 30;
const MAX_BYTES = 4 * GB;
const LIMITS = { entries: 50, bytes: 8 * GB };

/** The file's last bytes: JSON, padded with spaces. */
const SEAL_BYTES = 512;
const seal = z.object({
  format: z.literal(1),
  bytes: z.int(),
  crc32: z.int(),
  source: z.string(),
  folder: z.string(),
  commit: z.hex().optional(),
});

/** A kept install that has been checked. It stays whole until it is closed, whatever other runs do meanwhile. */
export interface Archive {
  /** It was made on this very tree. */
  isFresh: boolean;
  read(): Readable;
  /** Gives it a second name, on the same disk. */
  linkTo(path: string): Promise<void>;
  close(): Promise<void>;
}

export class KeptInstall {
  readonly #folder: string;
  readonly #file: string;

  /** Only a run with the same `terms` finds it. */
  constructor(
    env: NodeJS.ProcessEnv,
    terms: unknown,
    private readonly checkout: Checkout,
  ) {
    this.#folder = join(cacheHome(env), "installs");
    this.#file = join(this.#folder, sha256(JSON.stringify(terms)));
  }

  /** Undefined if there is none, it is not whole, or it is another checkout's. */
  async open(): Promise<Archive | undefined> {
    if (!existsSync(this.#file)) return undefined;
    let file: FileHandle | undefined;
    try {
      const opened = await open(this.#file);
      file = opened;
      const { bytes, ...stamp } = await checked(opened);
      if (!(await this.checkout.follows(stamp))) throw new Error("it is another checkout's");
      await utimes(this.#file, new Date(), new Date()).catch(() => {});
      return {
        isFresh: stamp.source === this.checkout.stamp.source,
        read: () => opened.createReadStream({ start: 0, end: bytes - 1, autoClose: false }),
        linkTo: (path) => link(this.#file, path),
        close: () => opened.close(),
      };
    } catch {
      await file?.close();
      return undefined;
    }
  }

  /** `packed` settles when the worker has sent all of `from`, or has failed. Unless both succeed, nothing is kept. */
  async keep(from: Readable, packed: Promise<unknown>): Promise<void> {
    const draft = `${this.#file}.${randomBytes(6).toString("hex")}`;
    packed.catch(() => {});
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await pipeline(from, (chunks) => sealed(chunks, this.checkout.stamp), createWriteStream(draft));
      await packed;
      // A container's user reads it through a link. The folder keeps out the other users of this machine.
      await chmod(draft, 0o644);
      await rename(draft, this.#file);
    } finally {
      from.destroy();
      await rm(draft, { force: true }).catch(() => {});
    }
    try {
      trimFolder(this.#folder, LIMITS);
    } catch {
      // Another run is trimming it too.
    }
  }
}

async function* sealed(chunks: AsyncIterable<Buffer>, stamp: Stamp): AsyncGenerator<Buffer | string> {
  const made: z.infer<typeof seal> = { format: 1, bytes: 0, crc32: 0, ...stamp };
  for await (const chunk of chunks) {
    made.bytes += chunk.length;
    if (made.bytes > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES / GB} GB`);
    made.crc32 = crc32(chunk, made.crc32);
    yield chunk;
  }
  yield JSON.stringify(made).padEnd(SEAL_BYTES);
}

async function checked(file: FileHandle): Promise<z.infer<typeof seal>> {
  const bytes = (await file.stat()).size - SEAL_BYTES;
  const buffer = Buffer.allocUnsafe(4 * 2 ** 20);
  const read = async (at: number, length: number) =>
    buffer.subarray(0, (await file.read(buffer, 0, length, at)).bytesRead);
  const found = seal.parse(JSON.parse(String(await read(Math.max(0, bytes), SEAL_BYTES))));
  let sum = 0;
  for (let at = 0; at < bytes; at += buffer.length)
    sum = crc32(await read(at, Math.min(buffer.length, bytes - at)), sum);
  if (found.bytes !== bytes || found.crc32 !== sum) throw new Error("it is damaged");
  return found;
}
