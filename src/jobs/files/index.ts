import { posix, resolve } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import type { Slice, Slicer, Slicing, Unread, Window } from "../../contract/slice.js";
import { isUnder } from "../../host/paths.js";
import {
  contentOf,
  lineCount,
  MAX_FILE_BYTES,
  readFound,
  rereadFile,
  tooLarge,
  windowOf,
} from "../../material/content.js";
import { decode } from "../../material/decode.js";
import { findFiles, type NamedFile, type Root, rootOf } from "../../material/find.js";
import { ignoreFilesUnder, rulesOf } from "../../material/ignore-rules.js";
import { pathFrom, someOf } from "../../material/names.js";
import { listTree } from "../../material/tree.js";
import { whyUnreadable } from "../../material/walk.js";
import {
  checkedRefs,
  checkSlices,
  type FileSlices,
  isByName,
  type LoadedFile,
  planByName,
  planSlices,
  type SlicesByName,
  type WindowRef,
} from "./plan.js";
import { treeMaker, treeOfRoots } from "./trees.js";

export type { FileSlices, SliceRef } from "./plan.js";

export interface FileSlicerOptions {
  /** Files, folders and globs. */
  inputs: string[];
  cwd: string;
  /** Absolute folders that are never entered. */
  exclude?: string[];
  /** Patterns as in .gitignore, matched against the files' names in reports. */
  ignore?: string[];
  /** Obey the inputs' own .gitignore and .portholeignore files, which their author wrote. */
  ignoreFiles?: boolean;
  slices: FileSlices;
  /** False if no worker needs windows. Then no file is read, unless the slices are made by lines or by a function. */
  windows?: boolean;
}

const MAX_SLICE_CHARS = 128 * 2 ** 20;
/** Every slice is held in memory until it is staged. */
const MAX_TOTAL_BYTES = 512 * 2 ** 20;

/** Slices files by name, folder, line count, list or function. Apart from its secrets, text is kept as it is. */
export function fileSlicer(options: FileSlicerOptions): Slicer {
  checkSlices(options.slices);
  const cwd = resolve(options.cwd);
  const roots = options.inputs.map((input) => rootOf(input, cwd));
  return {
    roots: [...new Set(roots.map(({ path }) => path))],
    slice: ({ maxSlices, signal }) =>
      options.windows === false && isByName(options.slices)
        ? sliceTrees(roots, { ...options, cwd, slices: options.slices }, maxSlices)
        : sliceFiles(roots, { ...options, cwd }, maxSlices, signal),
    read: rereadFile,
    tree: (ref) => listTree(ref, options),
  };
}

/** Slices that have a tree and no windows. */
async function sliceTrees(
  roots: Root[],
  options: FileSlicerOptions & { slices: SlicesByName },
  maxSlices = Infinity,
): Promise<Slicing> {
  if (options.slices.by === "all" && roots.every(({ glob }) => glob === undefined)) {
    return { slices: [{ windows: [], tree: await treeOfRoots(roots, options.cwd) }], inputs: [], unread: [] };
  }
  const { files, unread, remarks } = await findWanted(roots, options);
  const found = new Map(files.map((file) => [file.file, file]));
  const groups = planByName(options.slices, files).map((refs) =>
    refs.map((ref) => found.get(ref.file) ?? refuseUnknown(ref)),
  );
  const treeOf = treeMaker(roots, options);
  const slices: Slice[] = [];
  for (const group of groups.slice(0, maxSlices)) {
    if (group.length > 0) slices.push({ windows: [], tree: await treeOf(group) });
  }
  const reason = `over --max-slices ${maxSlices}`;
  const over = groups.slice(maxSlices).flatMap((group) => group.map(({ file }) => ({ file, reason, required: true })));
  // Each tree lists what it leaves out. Only a file that would have had a slice of its own is missed here.
  return { slices, inputs: [], unread: [...(options.slices.by === "file" ? unread : []), ...over], ...remarks };
}

async function sliceFiles(
  roots: Root[],
  options: FileSlicerOptions,
  maxSlices = Infinity,
  signal?: AbortSignal,
): Promise<Slicing> {
  const { files, unread, remarks } = await findWanted(roots, options);
  const listed = listedFiles(options.slices);
  const isPromised = (file: string) => listed?.has(file) ?? true;
  const ordered = files.toSorted((a, b) => Number(isPromised(b.file)) - Number(isPromised(a.file)));
  const loaded = await load(ordered, unread, signal);

  const treeOf = treeMaker(roots, options);
  const slices: Slice[] = [];
  const leftOut = new Map(unread.map((entry) => [entry.file, entry]));
  for (const refs of await planSlices(options.slices, [...loaded.values()])) {
    const windows = refs.flatMap((ref) => {
      const file = loaded.get(ref.file);
      if (file) return cut(file, ref);
      leftOut.set(ref.file, { ...(leftOut.get(ref.file) ?? refuseUnknown(ref)), required: true });
      return [];
    });
    const reason = slices.length >= maxSlices ? `over --max-slices ${maxSlices}` : whyTooLarge(windows);
    if (reason === undefined && windows.length > 0) {
      slices.push({ windows, tree: await treeOf(refs.flatMap(({ file }) => loaded.get(file) ?? [])) });
    }
    for (const { file, start_line } of reason === undefined ? [] : windows) {
      const from = start_line > 1 ? `from line ${start_line}: ` : "";
      if (!leftOut.has(file)) leftOut.set(file, { file, reason: from + reason, required: true });
    }
  }

  const inputs = [...loaded.values()].map(({ file, path, bytes, content }) => ({
    file,
    path,
    lines: lineCount(content),
    bytes,
  }));
  return { slices, inputs, unread: [...leftOut.values()].filter(({ file }) => isPromised(file)), ...remarks };
}

async function findWanted(roots: Root[], options: FileSlicerOptions) {
  const { cwd, exclude, ignore = [], ignoreFiles = false } = options;
  const patterns = rulesOf(ignore);
  const ignored = new Set<string>();
  const skipIn = (folder: string, name: string) => {
    const base = isUnder(folder, cwd) ? cwd : folder;
    const isIgnored = ignoreFilesUnder(base);
    const prefix = pathFrom(base, folder);
    return (entry: string, isDirectory: boolean) => {
      const file = posix.join(name, entry) + (isDirectory ? "/" : "");
      const stated = patterns.test(file);
      if (stated.ignored || stated.unignored) return stated.ignored;
      if (!ignoreFiles || !isIgnored(posix.join(prefix, entry), isDirectory)) return false;
      ignored.add(file);
      return true;
    };
  };

  const { files, unread } = await findFiles(roots, { cwd, exclude, skipIn });
  // Ignore files are part of the material, so what they hid is always told.
  const hidden = ignored.size > 0 ? `Ignore files left out ${someOf([...ignored])}.` : undefined;
  const notes = hidden ? [hidden] : [];
  if (files.length === 0) {
    const causes = [...notes, ...unread.slice(0, 3).map(({ file, reason }) => `${file}: ${reason}.`)];
    const message = [`There is no file to read in ${options.inputs.join(", ") || "the inputs"}.`, ...causes].join(" ");
    throw new PortholeError(
      "input",
      message,
      `Name files or folders that hold some${hidden ? ", or leave `ignore_files` out" : ""}.`,
    );
  }
  return { files, unread, remarks: { notes, ...(hidden && { hidden }) } };
}

/** An explicit list promises to cover only the files that it names. */
function listedFiles(slices: FileSlices): Set<string> | undefined {
  if (typeof slices === "function" || slices.by !== "list") return undefined;
  return new Set(checkedRefs(slices.list).flatMap((refs) => refs.map(({ file }) => file)));
}

async function load(files: NamedFile[], unread: Unread[], signal?: AbortSignal): Promise<Map<string, LoadedFile>> {
  const loaded = new Map<string, LoadedFile>();
  let totalBytes = 0;
  for (const found of files) {
    signal?.throwIfAborted();
    const leaveOut = (reason: string) => unread.push({ file: found.file, reason, required: true });
    if (found.bytes > MAX_FILE_BYTES) leaveOut(tooLarge(found.bytes, MAX_FILE_BYTES));
    else if (totalBytes + found.bytes > MAX_TOTAL_BYTES)
      leaveOut(`the inputs together are ${tooLarge(totalBytes + found.bytes, MAX_TOTAL_BYTES)}`);
    else {
      try {
        const { bytes } = await readFound(found.path);
        loaded.set(found.file, { ...found, bytes: bytes.length, content: contentOf(decode(bytes)) });
        totalBytes += bytes.length;
      } catch (error) {
        leaveOut(whyUnreadable(error));
      }
    }
  }
  return loaded;
}

function cut({ file, content, executable }: LoadedFile, { start_line = 1, end_line = Infinity }: WindowRef): Window {
  if (start_line > Math.max(1, lineCount(content))) {
    const message = `A slice starts at line ${start_line} of ${file}, which has ${lineCount(content)} lines.`;
    throw new PortholeError("input", message, "Correct its start_line.");
  }
  return { ...windowOf(file, content, { start_line, end_line }), ...(executable && { executable }) };
}

function refuseUnknown({ file }: WindowRef): never {
  const message = `A slice names ${file}, which is not a file under the inputs.`;
  throw new PortholeError("input", message, "Add it to the inputs, and check that no ignore rule covers it.");
}

function whyTooLarge(windows: Window[]): string | undefined {
  const chars = windows.reduce((sum, { text }) => sum + text.length, 0);
  return chars > MAX_SLICE_CHARS ? `its slice is ${tooLarge(chars, MAX_SLICE_CHARS)}` : undefined;
}
