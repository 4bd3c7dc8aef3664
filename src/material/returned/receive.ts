// Reads a worker's changes off the wire. No name from the stream is used as a path here.
import { appendFileSync, closeSync, fstatSync, mkdirSync, mkdtempSync, openSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { type ChangeHeader, MAX_RETURNED_BYTES, MAX_RETURNED_ENTRIES, type Unsent } from "../../contract/changes.js";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { clip, plural } from "../../contract/text.js";
import type { Tree } from "../../contract/tree.js";
import { BrokenStream, decodeEntries } from "../../contract/tree-stream.js";
import { applyChanges, type Proposal } from "./apply.js";
import { pathFault } from "./names.js";
import { byPath, type Refusal, type Returned } from "./returned.js";

/** All the paths and links' targets together, since those are held in memory. */
const MAX_NAME_CHARS = 32 * 1024 ** 2;
const MAX_SHOWN_CHARS = 4096;
const SET_ID_BITS = 0o6000;

const changeHeader: z.ZodType<ChangeHeader> = z.discriminatedUnion("kind", [
  z.object({ path: z.string(), kind: z.enum(["folder", "deleted"]) }),
  z.object({ path: z.string(), kind: z.literal("file"), mode: z.int().min(0).max(0o7777) }),
  z.object({ path: z.string(), kind: z.literal("link"), target: z.string() }),
  z.object({
    path: z.string(),
    kind: z.literal("unsent"),
    why: z.enum(["special", "unreadable", "too-large", "changing"]),
  }),
]);

const UNSENT: Record<Unsent, string> = {
  special: "it is a device, a socket or a named pipe",
  unreadable: "it could not be read",
  changing: "it was being rewritten while it was read",
  "too-large": `it does not fit in the ${MAX_RETURNED_BYTES / 1024 ** 3} GB that a command may bring back`,
};

interface ReceiveOptions {
  /** Where the files' contents are kept. The caller removes it when it is done with the result. */
  folder: string;
  withBytes: boolean;
  maxBytes?: number;
  maxEntries?: number;
}

/** Whatever the stream holds, this gives a value. It throws only if the host cannot store the bytes. */
export async function receiveChanges(
  from: AsyncIterable<Buffer>,
  base: Tree,
  options: ReceiveOptions,
): Promise<Returned> {
  const before = new Map(base.entries.map((entry) => [entry.path, entry]));
  const given = { before, withBytes: options.withBytes, objectFormat: base.object_format ?? "sha1" };
  try {
    const { proposal, refused } = await readProposal(from, options);
    const applied = applyChanges(before, proposal);
    return { ...given, ...applied, refused: [...refused, ...applied.refused].sort(byPath) };
  } catch (error) {
    if (!(error instanceof BrokenStream)) throw error;
    return { ...given, changes: [], refused: [], fault: error.message, after: before };
  }
}

async function readProposal(
  from: AsyncIterable<Buffer>,
  { folder, withBytes, maxBytes = MAX_RETURNED_BYTES, maxEntries = MAX_RETURNED_ENTRIES }: ReceiveOptions,
): Promise<{ proposal: Proposal; refused: Refusal[] }> {
  const proposal: Proposal = new Map();
  const refused: Refusal[] = [];
  const spool = withBytes ? storing(() => privateFolderIn(folder)) : "";
  const total = { entries: 0, bytes: 0, nameChars: 0 };

  for await (const incoming of decodeEntries(failingAsBroken(from))) {
    const header = changeHeader.safeParse(incoming.header).data;
    if (!header) throw new BrokenStream("an entry is malformed");
    const { path } = header;
    total.bytes += incoming.length;
    total.nameChars += path.length + (header.kind === "link" ? header.target.length : 0);
    if (++total.entries > maxEntries) throw new BrokenStream(`there are more than ${plural(maxEntries, "change")}`);
    if (total.bytes > maxBytes) throw new BrokenStream(`the files hold more than ${plural(maxBytes, "byte")}`);
    if (total.nameChars > MAX_NAME_CHARS) throw new BrokenStream("the paths are too long in all");
    if (incoming.length > 0 && !(withBytes && header.kind === "file")) {
      throw new BrokenStream("an entry has bytes that were not asked for");
    }
    if (header.kind === "unsent" && header.why === "changing") proposal.delete(path);
    if (proposal.has(path)) throw new BrokenStream("a path comes twice");

    const fault = pathFault(path);
    if (fault) refused.push({ path: clip(path, MAX_SHOWN_CHARS), reason: fault });
    else if (header.kind === "unsent") refused.push({ path, reason: UNSENT[header.why] });
    else if (header.kind === "link") proposal.set(path, header);
    else if (header.kind === "file") {
      if (header.mode & SET_ID_BITS) refused.push({ path, reason: "its set-id bit was dropped" });
      const mode = (header.mode & 0o755) | 0o600;
      const source = join(spool, String(total.entries));
      const modified_ms = withBytes ? await store(incoming.body, source, mode) : 0;
      proposal.set(path, { path, kind: "file", mode, bytes: incoming.length, modified_ms, source });
    } else proposal.set(path, header.kind === "folder" ? { path, kind: "folder", mode: 0o755 } : undefined);
  }
  return { proposal, refused };
}

async function* failingAsBroken(from: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield* from;
  } catch (cause) {
    throw new BrokenStream("the stream was cut short", { cause });
  }
}

function privateFolderIn(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(realpathSync(folder), "returned-"));
}

/** Gives the time of the last write. */
async function store(body: AsyncIterable<Buffer>, file: string, mode: number): Promise<number> {
  const fd = storing(() => openSync(file, "wx", mode));
  try {
    for await (const chunk of body) storing(() => appendFileSync(fd, chunk));
    return fstatSync(fd).mtimeMs;
  } finally {
    closeSync(fd);
  }
}

function storing<T>(write: () => T): T {
  try {
    return write();
  } catch (cause) {
    const message = `The command's files could not be stored: ${messageOf(cause)}`;
    throw new PortholeError("storage", message, "Make room on that disk, and run it again.", { cause });
  }
}
