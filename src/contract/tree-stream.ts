// Entries on a byte stream. Each is a line of JSON, `[header, length]`, and then `length` bytes. An empty line ends them.
import { isUtf8 } from "node:buffer";
import { sha256 } from "./protocol.js";
import type { TreeEntry } from "./tree.js";

/** Room for a path and a link's target of 4,096 bytes each, with every byte escaped. */
const MAX_LINE_BYTES = 64 * 1024;
const BATCH_BYTES = 64 * 1024;
const LF = 0x0a;

/** With the `u` flag, half of a surrogate pair does not match. */
const RAW_BYTE = /([\udc80-\udcff])/u;

/** The name of a pack in its staging folder, and so under /slice. */
export const PACK = "tree.pack";

export interface Outgoing {
  header: object;
  /** The chunks must add up to `length`. A chunk is not copied, so its memory may not be used again. */
  body?: { length: number; chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array> };
}

interface Incoming {
  /** Any JSON: the receiver checks it. */
  header: unknown;
  length: number;
  /** What has not been read of it when the next entry is asked for is passed over. */
  body: AsyncIterable<Buffer>;
}

/** The stream breaks the format, or was cut short. */
export class BrokenStream extends Error {}

/** Gives the stream's bytes, with small entries joined into larger chunks. Use it with `pipeline`. */
export async function* encodeEntries(entries: Iterable<Outgoing> | AsyncIterable<Outgoing>): AsyncGenerator<Buffer> {
  let batch: Uint8Array[] = [];
  let batched = 0;
  const add = (chunk: Uint8Array) => {
    batch.push(chunk);
    batched += chunk.length;
  };
  const flush = () => {
    const bytes = Buffer.concat(batch);
    batch = [];
    batched = 0;
    return bytes;
  };

  for await (const { header, body } of entries) {
    add(Buffer.from(`${JSON.stringify([header, body?.length ?? 0])}\n`));
    if (body) {
      let sent = 0;
      for await (const chunk of body.chunks) {
        sent += chunk.length;
        if (sent > body.length) break;
        add(chunk);
        if (batched >= BATCH_BYTES) yield flush();
      }
      if (sent !== body.length)
        throw new BrokenStream(`an entry does not have the ${body.length} bytes that it states`);
    }
    if (batched >= BATCH_BYTES) yield flush();
  }
  add(Buffer.of(LF));
  yield flush();
}

/** Holds one chunk and one header at a time, whatever the sender does. It reads `from` to its end. */
export async function* decodeEntries(from: AsyncIterable<Buffer>): AsyncGenerator<Incoming> {
  const chunks = from[Symbol.asyncIterator]();
  let held: Buffer = Buffer.alloc(0);
  let owed = 0;

  async function refill(): Promise<boolean> {
    while (held.length === 0) {
      const next = await chunks.next();
      if (next.done) return false;
      held = next.value;
    }
    return true;
  }

  function take(count: number): Buffer {
    const taken = held.subarray(0, count);
    held = held.subarray(taken.length);
    return taken;
  }

  async function line(): Promise<string> {
    const parts: Buffer[] = [];
    for (let length = 0; ; ) {
      if (held.length === 0 && !(await refill())) throw new BrokenStream("the stream was cut short");
      const end = held.indexOf(LF);
      const part = take(end < 0 ? held.length : end + 1);
      length += part.length;
      if (length > MAX_LINE_BYTES) throw new BrokenStream(`a header is longer than ${MAX_LINE_BYTES} bytes`);
      parts.push(part);
      if (end >= 0) return (parts.length === 1 ? part : Buffer.concat(parts)).toString();
    }
  }

  async function* body(): AsyncGenerator<Buffer> {
    while (owed > 0) {
      if (held.length === 0 && !(await refill())) throw new BrokenStream("the stream was cut short");
      const part = take(owed);
      owed -= part.length;
      yield part;
    }
  }

  try {
    for (let text = await line(); text !== "\n"; text = await line()) {
      const [header, length] = parseLine(text);
      owed = length;
      yield { header, length, body: { [Symbol.asyncIterator]: body } };
      if (owed > 0) for await (const _unread of body());
    }
    if (await refill()) throw new BrokenStream("the stream goes on after its end");
  } finally {
    await chunks.return?.();
  }
}

function parseLine(text: string): [unknown, number] {
  try {
    const [header, length] = JSON.parse(text);
    if (Number.isSafeInteger(length) && length >= 0) return [header, length];
  } catch {
    // It is refused below, with every other line that is no header.
  }
  throw new BrokenStream("a header is malformed");
}

/** A path or a link's target as a manifest has it. In a name that is not UTF-8, a byte from 0x80 up becomes U+DC00 plus it. */
export function pathText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const names = bytes.toString("latin1").split("/");
  return names
    .map((name) => {
      const own = Buffer.from(name, "latin1");
      if (isUtf8(own)) return own.toString();
      return name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
    })
    .join("/");
}

/** Undoes `pathText`. Several strings can give the same bytes: only the one that `pathText` gives back is well formed. */
export function pathBytes(text: string): Buffer {
  const parts = text.split(RAW_BYTE);
  return Buffer.concat(parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))));
}

/** The path as `node:fs` takes it. Nearly all stay strings, which are quicker. */
export function fsPath(text: string): string | Buffer {
  return RAW_BYTE.test(text) ? pathBytes(text) : text;
}

/** One hash for all that a manifest says, whatever the order of each entry's keys. */
export function manifestHash(manifest: readonly TreeEntry[]): string {
  const rows = manifest.map((entry) => {
    if (entry.kind === "file") return [entry.path, entry.kind, entry.mode, entry.bytes, entry.sha256];
    return [entry.path, entry.kind, entry.kind === "link" ? entry.target : entry.mode];
  });
  return sha256(JSON.stringify(rows));
}
