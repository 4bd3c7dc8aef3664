import { resolve } from "node:path";
import type { Slicer } from "../../../contract/slice.js";
import { openGit } from "../../../host/git.js";
import { checkoutAround } from "../../../host/paths.js";
import { rereadFile } from "../../../material/content.js";
import { rootOf } from "../../../material/find.js";
import { rulesOf } from "../../../material/ignore-rules.js";
import { commitTree } from "./commit-tree.js";
import { rereadBlob, reviewDiff } from "./diff.js";
import { UNCOVERED } from "./for-analysers.js";
import type { Review, Windows } from "./review.js";
import { fitsInTree, listFiles, type TreeWorker, treeSlices } from "./trees.js";
import { reviewWholeFiles } from "./whole-files.js";

export interface ChangeSlicerOptions {
  /** Review the change from the merge base of this ref and HEAD to HEAD. Without it, whole files. */
  diff?: string;
  /** Files, folders and globs. With none, the whole change, or all of `cwd`. */
  paths: string[];
  cwd: string;
  /** Absolute folders that are never entered on disk. What a change commits there is reviewed all the same. */
  exclude?: string[];
  /** The operator's patterns, as in .gitignore, for files that are not to be reviewed. */
  ignore?: string[];
  windowChars?: number;
  windows?: Windows;
  /** Each gets a tree of the files that it takes. */
  treeWorkers?: readonly TreeWorker[];
}

const MAX_SLICES = 200;
const WINDOW_CHARS = 4000;
const WAYS_TO_COVER =
  "For code that no analyser covers, add Semgrep rules with --rules, or let it pass unread with --exclude.";

/** Slices code for review. The checkout is hostile: nothing in it is run, and nothing in it can hide a file. */
export function changeSlicer(options: ChangeSlicerOptions): Slicer {
  const { diff, paths, exclude, windowChars = WINDOW_CHARS, windows = "gate", treeWorkers = [] } = options;
  const cwd = resolve(options.cwd);
  const roots = (paths.length > 0 ? paths : ["."]).map((path) => rootOf(path, cwd));
  const excluded = rulesOf(options.ignore ?? []);
  const top = checkoutAround(cwd) ?? cwd;
  return {
    roots: diff === undefined ? roots.map(({ path }) => path) : [top],
    async slice({ maxSlices = MAX_SLICES, signal }) {
      const review: Review = {
        slices: [],
        inputs: [],
        unread: [],
        findings: [],
        notes: [],
        treeFiles: [],
        gone: [],
        isExcluded: (file) => fitsInTree(file.replace(/\/$/, "")) && excluded.ignores(file),
        maxSlices,
        windowChars,
        windows,
        treeWorkers,
      };
      if (diff === undefined) await reviewWholeFiles(review, roots, { cwd, exclude }, signal);
      else await reviewDiff(review, diff, paths, cwd, signal);
      const { slices, inputs, unread, findings, notes } = review;
      return {
        slices: [...treeSlices(review, top), ...slices],
        inputs,
        unread,
        findings,
        notes: unread.some(({ required, reason }) => required && reason.endsWith(UNCOVERED))
          ? [...notes, WAYS_TO_COVER]
          : notes,
      };
    },
    tree: async (ref) => (ref.commit ? commitTree(await openGit(ref.path), ref.commit) : listFiles(ref)),
    read: (input, range) => (input.member === undefined ? rereadFile(input, range) : rereadBlob(input, range)),
  };
}
