// An exact tree: what a command gets, where a model gets windows.
import * as z from "zod";
import type { Unread } from "./slice.js";

const objectId = z.string().regex(/^[\da-f]{40,64}$/);
const mode = z.int().min(0).max(0o777);

/**
 * One line of a tree's manifest. `path` leads from the tree's top, joined by "/". In a name or a link's target that
 * is not UTF-8, each byte from 0x80 up stands as the lone surrogate U+DC00 plus that byte.
 */
export const treeEntry = z.discriminatedUnion("kind", [
  z.object({ path: z.string(), kind: z.literal("folder"), mode }),
  z.object({ path: z.string(), kind: z.literal("link"), target: z.string() }),
  z.object({ path: z.string(), kind: z.literal("file"), mode, bytes: z.int().min(0), sha256: z.string() }),
]);
export type TreeEntry = z.infer<typeof treeEntry>;

/** A file of a tree that has been listed and not yet read. */
export interface ListedFile extends Omit<Extract<TreeEntry, { kind: "file" }>, "sha256"> {
  modified_ms: number;
  /** Its real path on this machine, written as `path` is, or the bytes themselves. */
  source: string | Buffer;
  /** Where its bytes start, if `source` is a pack, which holds the files of a large tree end to end. */
  offset?: number;
}

export type ListedEntry = (Exclude<TreeEntry, { kind: "file" }> & { modified_ms?: number }) | ListedFile;

/** An entry as the worker gets it. A file's bytes follow it, or else lie under /slice, in the pack or at its path. */
export type SentEntry = Exclude<ListedEntry, ListedFile> | Omit<ListedFile, "source">;

export type ObjectFormat = "sha1" | "sha256";

export interface Tree {
  /** Its name in reports. By default, ".". */
  name?: string;
  /** A folder comes before all that is in it. */
  entries: ListedEntry[];
  /** What lay there and is not part of the tree, such as a socket. */
  left_out: Unread[];
  /** The hash by which git names files where the tree lies. By default, SHA-1. */
  object_format?: ObjectFormat;
}

/** Where a slice's tree lies. The record keeps this, and each attempt lists the tree anew. */
export const treeRef = z.object({
  /** The folder's real path. */
  path: z.string(),
  /** Its name in reports, which is "." for the working folder. A file's name is this joined with its path. */
  name: z.string(),
  /** The files and folders in it that make up the tree. Without it, all of them. */
  only: z.array(z.string()).optional(),
  /** The files of a tree that is put together, and is no folder. Each is a git object of `path`, or lies at `source`. */
  files: z
    .array(
      z.object({
        path: z.string(),
        executable: z.boolean(),
        object: z.string().optional(),
        source: z.string().optional(),
        /** Absent for an earlier version. */
        lines: z.number().optional(),
        /** Its name before a change that renamed it. */
        was: z.string().optional(),
        /** The lines that a change touched. Absent if that is all of them. */
        changed: z.array(z.number()).optional(),
      }),
    )
    .optional(),
  /** The tree is this commit of the repository at `path`, whatever the working copy holds. */
  commit: objectId.optional(),
  /** The commit that it is compared with. */
  base: objectId.optional(),
  /** The folder of the tree that holds its files as they were before a change. What is found there too is not new. */
  earlier: z.string().optional(),
});
export type TreeRef = z.infer<typeof treeRef>;

/** What a command did to one file or link of its tree. */
export const change = z.object({ path: z.string(), change: z.enum(["added", "modified", "deleted"]) });
export type Change = z.infer<typeof change>;
