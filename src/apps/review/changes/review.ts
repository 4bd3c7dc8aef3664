// A review while it is being sliced, and what it leaves out.
import { posix } from "node:path";
import type { Input, Slicing } from "../../../contract/slice.js";
import { tooLarge } from "../../../material/content.js";
import { canRun, isGenerated } from "./kinds.js";
import type { EarlierFile, TreeFile, TreeWorker } from "./trees.js";

export const MAX_REVIEW_BYTES: number = 16 * 2 ** 20;
export const EXCLUDED = "excluded";

/** What the job's windows are for. Lines that none holds make a review incomplete only if they could have failed it. */
export type Windows = "gate" | "hints" | "none";

/** A review as it is put together, file by file. */
export interface Review extends Required<Omit<Slicing, "likely_cause" | "hidden">> {
  maxSlices: number;
  windowChars: number;
  windows: Windows;
  treeWorkers: readonly TreeWorker[];
  treeFiles: TreeFile[];
  /** The files that the change deleted or emptied. */
  gone: EarlierFile[];
  /** A folder's name ends in a slash. */
  isExcluded(file: string): boolean;
}

export interface Subject {
  input: Omit<Input, "lines">;
  executable: boolean;
  bytes: Buffer;
  /** What the file held before the change: empty if it is new, and absent if there is no change to go by. */
  before?: Buffer;
  /** Where the file came from, if its findings there can show that some here are not new. */
  earlier?: EarlierFile;
}

export function leaveOut(review: Review, file: string, reason: string, required = false): undefined {
  review.unread.push({ file, reason, ...(required && { required }) });
}

export function leaveOutHuge(review: Review, { file, bytes }: Subject["input"], executable: boolean): void {
  leaveOut(review, file, tooLarge(bytes, MAX_REVIEW_BYTES), mayMatter(review, file, executable));
}

/** Whether a file that cannot be looked into could hide a flaw. */
export function mayMatter(review: Review, file: string, executable: boolean): boolean {
  const isTaken = review.treeWorkers.some(({ takes }) => takes({ file, text: "", executable }));
  return canRun(file, executable || posix.extname(file) === "") || (isTaken && !isGenerated(file));
}
