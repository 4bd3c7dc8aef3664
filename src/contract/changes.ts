// The way back from a workspace. The worker imports this, so the schema that checks it lies with the receiver.

/** The most that one command may bring back. */
export const MAX_RETURNED_BYTES: number = 2 * 1024 ** 3;
export const MAX_RETURNED_ENTRIES = 200_000;

/** Why a worker does not send something that its command made. The host words these, so no worker's text is shown. */
export type Unsent = "special" | "unreadable" | "too-large" | "changing";

/**
 * The header of one entry on a tree stream. A folder comes before all that is in it. A file's body is its content, if
 * that was asked for. What was in a folder goes with it when the folder is deleted or replaced. A file that shrank
 * while it was sent comes a second time, as `unsent`.
 */
export type ChangeHeader =
  | { path: string; kind: "folder" | "deleted" }
  | { path: string; kind: "file"; mode: number }
  | { path: string; kind: "link"; target: string }
  | { path: string; kind: "unsent"; why: Unsent };
