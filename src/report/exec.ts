import { statSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import type { RunResult } from "../contract/result.js";
import { printable } from "../contract/text.js";
import { checkoutAround, realPlace } from "../host/paths.js";
import { changeLines, refusedLines } from "./effects.js";
import { duration, openFindings } from "./outline.js";
import { pathWord, shellWord } from "./shell-word.js";
import type { Style } from "./style.js";
import { findingLines, leftOut, nearPath } from "./terminal.js";
import { tracedLines } from "./watch.js";

/** Where the changes were to go. */
interface Destinations {
  out?: string;
  patch?: string;
  /** The folder that the command had a copy of. */
  path: string;
}

/** What porthole adds, on stderr, once a command has printed its own output. */
export function execReport(run: RunResult, directory: string, to: Destinations, style: Style): string {
  const [task] = run.results;
  const ending = task?.accepted ? `The command exited with code ${task.command?.exit_code}` : undefined;
  const isSaved = to.out !== undefined || to.patch !== undefined;
  // A suite leaves caches and reports behind, which nobody has asked about.
  const isLitter = run.job === "test" && !isSaved;
  const lines = [
    ...(task && !isLitter
      ? [...changeLines(task), ...(isSaved || task.changes?.length ? savedLines(task.changes, to) : [])]
      : []),
    ...(task && isSaved ? refusedLines(task) : []),
    ...leftOut(run),
  ].map(printable);
  const findings = openFindings(run).flatMap((finding) => findingLines(finding, run, style));
  const traced = task?.watch ? tracedLines(task.watch.traced).map(printable) : [];
  const last = ending
    ? style("dim", `${ending} (${duration(run.usage.ms)}). Record: ${printable(nearPath(directory))}`)
    : style("red", printable(`${task?.reason ?? "The command did not start"}. Record: ${nearPath(directory)}`));
  return [...traced, ...findings, ...lines, last].map((line) => `${style("dim", "porthole:")} ${line}\n`).join("");
}

export function savedLines(changes: unknown[] | undefined, { out, patch, path }: Destinations): string[] {
  if (!changes) return ["No files were saved, since the container ended before it gave them back."];
  if (changes.length === 0) return [`No file changed${patch === undefined ? "" : `, so ${patch} is empty`}.`];
  const saved = [
    ...(out === undefined ? [] : [`The added and modified files are in ${out}.`]),
    ...(patch === undefined
      ? []
      : [`The patch is in ${patch}. Read it, and apply it with: ${applyCommand(patch, path)}`]),
  ];
  return saved.length > 0 ? saved : ["They were changed only in the container. To keep them, add --out or --patch."];
}

/** git reads a patch's paths from the top of the repository, and passes over those that it then cannot place. */
function applyCommand(patch: string, path: string): string {
  const input = realPlace(resolve(path));
  const folder = statSync(input, { throwIfNoEntry: false })?.isFile() ? dirname(input) : input;
  const top = checkoutAround(folder) ?? folder;
  const isHere = top === process.cwd();
  const words = [
    ...(isHere ? [] : ["-C", pathWord(relative(process.cwd(), top))]),
    "apply",
    ...(top === folder ? [] : ["--directory", shellWord(relative(top, folder))]),
    pathWord(isHere ? patch : resolve(patch)),
  ];
  return `git ${words.join(" ")}`;
}
