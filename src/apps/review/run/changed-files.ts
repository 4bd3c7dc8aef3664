// The lines that a change wrote, for a finding to point at.
import type { TreeRef } from "../../../contract/tree.js";
import { openGit } from "../../../host/git.js";
import { contentOf, splitLines } from "../../../material/content.js";
import { decode } from "../../../material/decode.js";
import { openBlobs } from "../changes/blobs.js";
import { editsBetween, touchedBy } from "../changes/edits.js";
import { changesOf } from "../changes/history.js";
import { MAX_REVIEW_BYTES } from "../changes/review.js";
import type { ChangedFile } from "./blame.js";

/** Their text is redacted. */
export async function changedFiles({ path, commit: head = "", base = "" }: TreeRef): Promise<ChangedFile[]> {
  const git = await openGit(path);
  const isFile = (entry?: { kind: string }) => entry?.kind === "file" || entry?.kind === "executable";
  const changes = (await changesOf(git, { head, target: base, bases: [base] })).flatMap(({ before, after }) =>
    after && isFile(after)
      ? { file: after.file, ids: [after.id, ...(before && isFile(before) ? [before.id] : [])] }
      : [],
  );
  const all = changes.flatMap(({ ids }) => ids);
  const blobs = await openBlobs(git, all, MAX_REVIEW_BYTES);
  const files: ChangedFile[] = [];
  for (const { file, ids } of changes.filter(({ ids }) => ids.every((id) => blobs.bytesIn(id) <= MAX_REVIEW_BYTES))) {
    const versions: string[][] = [];
    for (const id of ids) {
      const content = contentOf(decode(await blobs.read(id)));
      versions.push(content.binary ? [] : splitLines(content.lines.text));
    }
    const [lines = [], before = []] = versions;
    files.push({ file, lines, changed: editsBetween(before, lines).flatMap((edit) => touchedBy(edit, lines.length)) });
  }
  return files;
}
