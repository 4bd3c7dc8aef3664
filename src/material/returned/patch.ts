// `--patch`: the changes in the format of `git diff --binary`.
import { isUtf8 } from "node:buffer";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ObjectFormat } from "../../contract/tree.js";
import { pathBytes } from "../../contract/tree-stream.js";
import { Pace } from "../../host/pace.js";
import { binaryHunk, blobId } from "./binary-hunk.js";
import { type Content, contentOf, EMPTY } from "./content.js";
import { asLeaf, type Leaf, type Returned, requireBytes } from "./returned.js";
import { type TextHunks, textHunks } from "./text-hunks.js";

/** A larger text is compared in no reasonable memory, and is read by nobody. It goes as a binary patch. */
const MAX_TEXT_BYTES = 4 * 1024 ** 2;
const NO_BLOB: Record<ObjectFormat, string> = { sha1: "0".repeat(40), sha256: "0".repeat(64) };

/** Ends `to`. */
export async function writePatch(returned: Returned, to: Writable): Promise<void> {
  requireBytes(returned);
  const hunks = await textHunks();
  const format = returned.objectFormat;
  await pipeline(async function* () {
    const pace = new Pace();
    for (const { path } of returned.changes) {
      if (pace.due) await pace.pause();
      const before = asLeaf(returned.before.get(path));
      const after = asLeaf(returned.after.get(path));
      if (before && after && before.kind !== after.kind) {
        yield* filePatch(path, before, undefined, hunks, format);
        yield* filePatch(path, undefined, after, hunks, format);
      } else yield* filePatch(path, before, after, hunks, format);
    }
  }, to);
}

async function* filePatch(
  path: string,
  before: Leaf | undefined,
  after: Leaf | undefined,
  hunks: TextHunks,
  format: ObjectFormat,
): AsyncGenerator<string> {
  const old = before ? contentOf(before, MAX_TEXT_BYTES) : EMPTY;
  const now = after ? contentOf(after, MAX_TEXT_BYTES) : EMPTY;
  const oldId = before ? await blobId(old, format) : NO_BLOB[format];
  const newId = after ? await blobId(now, format) : NO_BLOB[format];
  const modes = modeLines(before, after);
  if (oldId === newId && modes === "") return;

  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  yield `diff --git ${a} ${b}\n${modes}`;
  if (oldId === newId) return;
  yield `index ${oldId}..${newId}${after && modes === "" ? ` ${gitMode(after)}` : ""}\n`;
  if (old.bytes === 0 && now.bytes === 0) return;

  const [oldText, newText] = [textOf(old), textOf(now)];
  if (oldText !== undefined && newText !== undefined) {
    yield `--- ${before ? a : "/dev/null"}\n+++ ${after ? b : "/dev/null"}\n${hunks(oldText, newText)}`;
  } else {
    yield "GIT binary patch\n";
    yield* binaryHunk(now);
    yield* binaryHunk(old);
  }
}

function modeLines(before: Leaf | undefined, after: Leaf | undefined): string {
  const [old, now] = [before && gitMode(before), after && gitMode(after)];
  if (!old) return `new file mode ${now}\n`;
  if (!now) return `deleted file mode ${old}\n`;
  return old === now ? "" : `old mode ${old}\nnew mode ${now}\n`;
}

function gitMode(leaf: Leaf): string {
  if (leaf.kind === "link") return "120000";
  return leaf.mode & 0o100 ? "100755" : "100644";
}

/** Only UTF-8 counts, so that the whole patch is UTF-8 and can stand in JSON. */
function textOf({ held }: Content): string | undefined {
  return held && isUtf8(held) && !held.includes(0) ? held.toString() : undefined;
}

/** As git quotes a name, and also for a space, so that no name can be read as two. */
function quoted(path: string): string {
  const escaped = pathBytes(path)
    .toString("latin1")
    .replace(/["\\]/g, "\\$&")
    .replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return /[ \\]/.test(escaped) ? `"${escaped}"` : escaped;
}
