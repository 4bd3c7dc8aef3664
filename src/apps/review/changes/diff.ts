import { realpath } from "node:fs/promises";
import { posix, resolve } from "node:path";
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
import { reviewRenamed } from "./for-analysers.js";
import { changesOf, commitsOf, type Entry, namesIn, type TreeChange } from "./history.js";
import { byRisk, canRun, canVouch, changesRole } from "./kinds.js";
import { EXCLUDED, leaveOut, leaveOutHuge, MAX_REVIEW_BYTES, type Review } from "./review.js";
import { reviewFile } from "./review-file.js";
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
  const commits = await commitsOf(git, ref);
  const { head } = commits;
  const all = await changesOf(git, commits);
  const isWanted = await pathFilter(git, paths, await realpath(cwd), head, all);
  const changes = all.filter((change) => namesIn(change).some(isWanted)).sort((a, b) => byRisk(nameOf(a), nameOf(b)));

  const ids = changes.flatMap(({ before, after }) => [
    ...(after && after.kind !== "submodule" ? [after.id] : []),
    ...(isRegular(before) ? [before.id] : []),
  ]);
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
  const { after } = change;
  const file = nameOf(change);
  if (review.isExcluded(after?.kind === "submodule" ? `${file}/` : file)) return leaveOut(review, file, EXCLUDED);
  // What was excluded has never been reviewed, so it is new wherever it goes.
  const before = isRegular(change.before) && !review.isExcluded(change.before.file) ? change.before : undefined;
  const old = before && { file: before.file, object: before.id, bytes: blobs.bytesIn(before.id) };
  const earlier = old && old.bytes <= MAX_REVIEW_BYTES ? old : undefined;
  if (!after) {
    if (earlier) review.gone.push(earlier);
    return leaveOut(review, file, "deleted");
  }
  if (after.kind === "submodule") {
    return leaveOut(
      review,
      file,
      `a submodule, now at ${after.id.slice(0, 12)}, whose code is not in this repository`,
      true,
    );
  }

  const input = { file, path: root, member: after.id, bytes: blobs.bytesIn(after.id) };
  const executable = after.kind === "executable";
  const keepsRole = before !== undefined && !changesRole(before.file, file);
  const isUnchanged = keepsRole && before.id === after.id;
  if (isUnchanged) leaveOut(review, file, `${whatMoved(before, after)}; its content is unchanged`);
  if (input.bytes > MAX_REVIEW_BYTES) return isUnchanged ? undefined : leaveOutHuge(review, input, executable);
  const bytes = await blobs.read(after.id);
  if (after.kind === "link") {
    const target = redact(bytes.toString()).text.slice(0, 200);
    // Under such a name, text that was passed over as harmless would run.
    const makesCode = canRun(file) && posix.extname(file) !== "" && posix.extname(file) !== posix.extname(target);
    return leaveOut(review, file, `a link to ${target}`, makesCode);
  }

  const subject = { input, executable, bytes, earlier: earlier && canVouch(earlier.file, file) ? earlier : undefined };
  if (isUnchanged) return before.file === file ? undefined : reviewRenamed(review, subject);
  reviewFile(review, {
    ...subject,
    before: keepsRole && earlier ? await blobs.read(earlier.object) : Buffer.alloc(0),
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
