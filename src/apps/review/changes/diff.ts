import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import picomatch from "picomatch";
import { PortholeError } from "../../../contract/errors.js";
import type { Input, LineRange, Window } from "../../../contract/slice.js";
import { type Git, openGit } from "../../../host/git.js";
import { isUnder } from "../../../host/paths.js";
import { contentOf, windowOf } from "../../../material/content.js";
import { decode } from "../../../material/decode.js";
import { rootOf } from "../../../material/find.js";
import { pathFrom, someOf } from "../../../material/names.js";
import { redact } from "../../../material/redact.js";
import { type Blobs, openBlobs } from "./blobs.js";
import { commitsOf, type Entry, type TreeChange, treeChanges } from "./history.js";
import { byRisk, changesRole } from "./kinds.js";
import { leaveOut, leaveOutHuge, MAX_REVIEW_BYTES, type Review, reviewFile } from "./review-file.js";
import { uncommittedFiles } from "./uncommitted.js";

/** Reviews what HEAD has committed since its merge base with `ref`. Files are named from the repository's root. */
export async function reviewDiff(
  review: Review,
  ref: string,
  paths: string[],
  cwd: string,
  signal?: AbortSignal,
): Promise<void> {
  const git = await openGit(cwd, signal);
  const { base, head } = await commitsOf(git, ref);
  const all = await treeChanges(git, base, head);
  const isWanted = await pathFilter(git, paths, await realpath(cwd), head, all);
  const changes = all.filter((change) => namesIn(change).some(isWanted)).sort((a, b) => byRisk(nameOf(a), nameOf(b)));

  const ids = changes.flatMap(({ before, after }) =>
    after && after.kind !== "submodule" ? [after.id, ...(isRegular(before) ? [before.id] : [])] : [],
  );
  const blobs = await openBlobs(git, ids, MAX_REVIEW_BYTES);
  for (const change of changes) {
    signal?.throwIfAborted();
    await reviewChange(review, change, blobs, git.root);
  }

  if (changes.length === 0) {
    review.notes.push(`Nothing${paths.length > 0 ? ` in ${someOf(paths)}` : ""} has changed between ${ref} and HEAD.`);
  }
  // The note is a courtesy, and a partial clone may lack the objects to make it.
  const differing = await uncommittedFiles(git, head, isWanted, new Set(changes.map(nameOf))).catch(() => []);
  if (differing.length > 0) review.notes.push(`Uncommitted changes to ${someOf(differing)} were not reviewed.`);
}

async function reviewChange(review: Review, change: TreeChange, blobs: Blobs, root: string): Promise<void> {
  const { before, after } = change;
  const file = nameOf(change);
  if (!after) return leaveOut(review, file, "deleted");
  if (after.kind === "submodule") return leaveOut(review, file, `a submodule, now at ${after.id.slice(0, 12)}`);

  const input = { file, path: root, member: after.id, bytes: blobs.bytesIn(after.id) };
  const executable = after.kind === "executable";
  if (input.bytes > MAX_REVIEW_BYTES) return leaveOutHuge(review, input, executable);
  const bytes = await blobs.read(after.id);
  if (after.kind === "link") return leaveOut(review, file, `a link to ${redact(bytes.toString()).text.slice(0, 200)}`);

  const keepsRole = isRegular(before) && !changesRole(before.file, file);
  if (keepsRole && before.id === after.id)
    return leaveOut(review, file, `${whatMoved(before, after)}; its content is unchanged`);
  const isComparable = keepsRole && blobs.bytesIn(before.id) <= MAX_REVIEW_BYTES;
  await reviewFile(review, {
    input,
    executable,
    bytes,
    before: isComparable ? await blobs.read(before.id) : Buffer.alloc(0),
    beforeObject: isComparable ? before.id : undefined,
  });
}

function whatMoved(before: Entry, after: Entry): string {
  const renamed = before.file !== after.file && `renamed from ${before.file}`;
  const mode = before.kind !== after.kind && (after.kind === "executable" ? "made executable" : "no longer executable");
  return [renamed, mode].filter(Boolean).join(" and ");
}

function isRegular(entry: Entry | undefined): entry is Entry {
  return entry?.kind === "file" || entry?.kind === "executable";
}

function namesIn({ before, after }: TreeChange): string[] {
  return [after, before].flatMap((entry) => entry?.file ?? []);
}

function nameOf(change: TreeChange): string {
  return namesIn(change)[0] ?? "";
}

/** A path that names nothing is refused, or a slip of the hand would pass as a clean review. */
async function pathFilter(
  git: Git,
  paths: string[],
  cwd: string,
  head: string,
  changes: TreeChange[],
): Promise<(file: string) => boolean> {
  if (paths.length === 0) return () => true;
  const tracked = (await git.run(["ls-tree", "-r", "--name-only", "-z", head])).toString().split("\0");
  const known = [...changes.flatMap(namesIn), ...tracked];
  const tests: ((file: string) => boolean)[] = [];
  for (const path of paths) {
    const given = resolve(cwd, path);
    // Links are resolved only on the way to the repository. Those inside it belong to the change.
    const name = pathFrom(git.root, isUnder(given, git.root) ? given : await realpath(given).catch(() => given));
    const matches = rootOf(path, cwd).glob === undefined ? undefined : picomatch([name, `${name}/**`], { dot: true });
    const test = (file: string) => name === "." || `${file}/`.startsWith(`${name}/`) || (matches?.(file) ?? false);
    if (!known.some(test)) {
      throw new PortholeError(
        "input",
        `${path} is neither in HEAD nor in the change.`,
        "Check the path, and that it is committed.",
      );
    }
    tests.push(test);
  }
  return (file) => tests.some((test) => test(file));
}

export async function rereadBlob({ file, path = "", member = "" }: Input, range: LineRange): Promise<Window> {
  if (!/^[0-9a-f]{40,64}$/.test(member)) {
    throw new PortholeError("input", `The record of ${file} names no git object.`, "Start a new run.");
  }
  const blobs = await openBlobs(await openGit(path), [member], MAX_REVIEW_BYTES);
  return windowOf(file, contentOf(decode(await blobs.read(member))), range);
}
