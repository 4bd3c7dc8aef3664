import { posix } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { groupBy } from "../../contract/groups.js";
import { type Content, lineCount } from "../../material/content.js";
import type { NamedFile } from "../../material/find.js";

export interface WindowRef {
  file: string;
  start_line?: number;
  end_line?: number;
}

/** One slice: a window, or several. */
export type SliceRef = WindowRef | WindowRef[];

export type FileSlices =
  | { by: "file" }
  /** One slice for each folder `depth` levels under an input (default 1). Files above those go with their folder. */
  | { by: "directory"; depth?: number }
  | { by: "all" }
  /** Windows of `lines` lines (default 100), each sharing `overlap` lines (default 0) with the one before. */
  | { by: "lines"; lines?: number; overlap?: number }
  | { by: "list"; list: SliceRef[] }
  /** Gets the redacted text of each file. A binary file has no lines and no text. */
  | ((files: { file: string; lines: number; text: string }[]) => SliceRef[] | Promise<SliceRef[]>);

/** The ways to slice that need no file's content. */
export type SlicesByName = Extract<FileSlices, { by: "file" | "directory" | "all" | "list" }>;

export interface LoadedFile extends NamedFile {
  content: Content;
}

const DEFAULT_LINES = 100;

/** Refuses settings that can give no slices, before any file is read. */
export function checkSlices(slices: FileSlices): void {
  if (typeof slices === "function") return;
  if (slices.by === "list") checkedRefs(slices.list);
  if (slices.by !== "lines") return;
  const { lines = DEFAULT_LINES, overlap = 0 } = slices;
  if (overlap < lines) return;
  const message = `An overlap of ${overlap} leaves no new line in ${lines}.`;
  throw new PortholeError("usage", message, "Make `overlap` less than `lines`.");
}

export function isByName(slices: FileSlices): slices is SlicesByName {
  return typeof slices !== "function" && slices.by !== "lines";
}

/** Says which windows make up each slice. */
export async function planSlices(slices: FileSlices, files: LoadedFile[]): Promise<WindowRef[][]> {
  if (isByName(slices)) return planByName(slices, files);
  if (typeof slices !== "function") return byLines(files, slices.lines ?? DEFAULT_LINES, slices.overlap ?? 0);
  const shown = files.map(({ file, content }) => ({
    file,
    lines: lineCount(content),
    text: content.binary ? "" : content.lines.text,
  }));
  return checkedRefs(await slices(shown));
}

export function planByName(slices: SlicesByName, files: NamedFile[]): WindowRef[][] {
  switch (slices.by) {
    case "file":
      return files.map(({ file }) => [{ file }]);
    case "all":
      return [files.map(({ file }) => ({ file }))];
    case "directory":
      return byDirectory(files, slices.depth);
    case "list":
      return checkedRefs(slices.list);
  }
}

/** The folder whose slice a file is in: how many names above the file it lies, and whether the slice has all of it. */
export function directoryOf({ relative }: NamedFile, depth = 1): { namesBelow: number; whole: boolean } {
  const namesBelow = relative.split("/").length - depth;
  return { namesBelow: Math.max(1, namesBelow), whole: namesBelow > 0 };
}

function byDirectory(files: NamedFile[], depth: number | undefined): WindowRef[][] {
  const folderOf = (found: NamedFile) =>
    found.file.split("/").slice(0, -directoryOf(found, depth).namesBelow).join("/");
  return [...groupBy(files, folderOf).values()].map((group) => group.map(({ file }) => ({ file })));
}

function byLines(files: LoadedFile[], size: number, overlap: number): WindowRef[][] {
  return files.flatMap(({ file, content }) => {
    const count = Math.max(1, Math.ceil((lineCount(content) - overlap) / (size - overlap)));
    return Array.from({ length: count }, (_, index) => {
      const start_line = 1 + index * (size - overlap);
      return [{ file, start_line, end_line: start_line + size - 1 }];
    });
  });
}

/** A function in plain JavaScript may return anything. */
export function checkedRefs(list: SliceRef[]): WindowRef[][] {
  const refs = Array.isArray(list) ? list.map((slice) => [slice].flat()) : undefined;
  if (!refs?.flat().every((ref) => typeof ref?.file === "string")) {
    const remedy = "Give a list of { file, start_line?, end_line? }, or of lists of those.";
    throw new PortholeError("usage", "The slices are not a list of references to files.", remedy);
  }
  return refs.map((slice) =>
    slice.map(({ file, start_line = 1, end_line }) => ({
      file: posix.normalize(file),
      start_line: wholeNumber(`start_line in ${file}`, start_line, 1),
      end_line: end_line === undefined ? undefined : wholeNumber(`end_line in ${file}`, end_line, start_line),
    })),
  );
}

function wholeNumber(name: string, value: number, least: number): number {
  if (Number.isInteger(value) && value >= least) return value;
  throw new PortholeError("usage", `The slices' ${name} is ${value}.`, `Give a whole number of at least ${least}.`);
}
