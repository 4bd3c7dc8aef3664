import { readdirSync, readFileSync, statSync } from "node:fs";
import { folded } from "../contract/folding.js";
import type { MountedFile } from "../contract/frames.js";
import { Lines, splitText } from "../contract/lines.js";
import { mountHash, numbered } from "../contract/protocol.js";

export const SLICE = "/slice";

const MAX_LISTED = 100;

export interface OpenFile extends MountedFile {
  lines: Lines;
}

/** Reads all that is mounted, not only what the lead listed, so that the hash also shows that nothing else is there. */
export function readMount(): { sha256: string; contents: Map<string, Buffer> } {
  const contents = new Map(namesUnder("").map((name) => [name, readFileSync(`${SLICE}/${name}`)]));
  return { sha256: mountHash([...contents].map(([name, bytes]) => ({ name, bytes }))), contents };
}

export function openFiles(listed: readonly MountedFile[], contents?: ReadonlyMap<string, Buffer>): OpenFile[] {
  return listed.map((file) => {
    const text = file.binary ? "" : (file.text ?? contents?.get(file.name)?.toString() ?? "");
    return { ...file, lines: new Lines(text) };
  });
}

function namesUnder(folder: string): string[] {
  // Kubernetes keeps a volume's real files in folders named "..data" and the like, behind links.
  const entries = readdirSync(`${SLICE}/${folder}`).filter((entry) => !entry.startsWith(".."));
  return entries.flatMap((entry) =>
    statSync(`${SLICE}/${folder}${entry}`).isDirectory() ? namesUnder(`${folder}${entry}/`) : [`${folder}${entry}`],
  );
}

export function showFiles(files: readonly OpenFile[]): string {
  const rowsOf = ({ lines, start_line, shown }: OpenFile) =>
    shown ? folded(splitText(lines.text), start_line, shown) : numbered(splitText(lines.text), start_line);
  return files.map((file) => `File ${label(file)}:\n${rowsOf(file)}`).join("\n\n");
}

export function listFiles(files: readonly OpenFile[]): string {
  const rows = files.slice(0, MAX_LISTED).map((file) => `${file.name} (${file.lines.length} lines)`);
  if (files.length > MAX_LISTED) rows.push(`and ${files.length - MAX_LISTED} more`);
  return `Files:\n${rows.join("\n")}`;
}

function label({ name, file, binary }: OpenFile): string {
  return `${name}${name === file ? "" : ` (${JSON.stringify(file)})`}${binary ? ", binary and not shown" : ""}`;
}
