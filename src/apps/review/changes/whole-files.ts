import { posix } from "node:path";
import { PortholeError } from "../../../contract/errors.js";
import { readFound } from "../../../material/content.js";
import { findFiles, type Root } from "../../../material/find.js";
import { whyUnreadable } from "../../../material/walk.js";
import { byRisk, isInstalledFolder } from "./kinds.js";
import { EXCLUDED, leaveOut, leaveOutHuge, MAX_REVIEW_BYTES, type Review } from "./review.js";
import { reviewFile } from "./review-file.js";

/** Reviews every file under the roots. No ignore file counts, since the material's author wrote it. */
export async function reviewWholeFiles(
  review: Review,
  roots: Root[],
  where: { cwd: string; exclude?: string[] },
  signal?: AbortSignal,
): Promise<void> {
  const skipIn = (_: string, name: string) => (entry: string, isDirectory: boolean) => {
    const file = posix.join(name, entry);
    if (review.isExcluded(isDirectory ? `${file}/` : file)) leaveOut(review, file, EXCLUDED);
    else if (isDirectory && isInstalledFolder(entry))
      leaveOut(review, file, "installed or built files; name the folder to review it");
    else return false;
    return true;
  };
  const { files, unread } = await findFiles(roots, { cwd: where.cwd, exclude: where.exclude, skipIn });
  review.unread = review.unread.concat(unread);
  if (files.length === 0) {
    const causes = review.unread.slice(0, 3).map(({ file, reason }) => ` ${file}: ${reason}.`);
    throw new PortholeError(
      "input",
      `There is no file to review.${causes.join("")}`,
      "Name files or folders that hold some.",
    );
  }

  for (const { file, path, bytes: size, executable } of files.sort((a, b) => byRisk(a.file, b.file))) {
    signal?.throwIfAborted();
    const input = { file, path, bytes: size };
    if (size > MAX_REVIEW_BYTES) {
      leaveOutHuge(review, input, executable);
      continue;
    }
    const found = await readFound(path).catch((error: unknown) => leaveOut(review, file, whyUnreadable(error), true));
    if (found) reviewFile(review, { input, executable, bytes: found.bytes });
  }
}
