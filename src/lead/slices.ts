import type { SliceSummary, Span, TaskResult } from "../contract/result.js";
import { endLineOf, type Slice, type Slicing, type Unread, type Window } from "../contract/slice.js";
import { someOf } from "../material/names.js";
import { nameWindows } from "../material/stage.js";
import type { Job } from "./job.js";

/** By id, best first. */
export type Slices = ReadonlyMap<string, Slice>;

/** Slices the inputs, and lists as unread any slice that no worker takes. */
export async function sliceInputs(job: Job, options: { maxSlices?: number; signal?: AbortSignal }): Promise<Slicing> {
  const slicing = await job.slicer.slice(options);
  const taken = new Set(slicing.slices.filter((slice) => firstWorkers(job, slice) > 0));
  const passedOver = slicing.slices.filter((slice) => !taken.has(slice)).flatMap(({ windows }) => windows.map(spanOf));
  const listed = new Set(slicing.unread.map(({ file }) => file));
  const unread = passedOver
    .filter(({ file }) => !listed.has(file))
    .map(({ file, start_line, end_line }) => ({
      file,
      reason: `no worker takes ${start_line === end_line ? `line ${start_line}` : `lines ${start_line}-${end_line}`}`,
    }));
  const notes = [...(slicing.notes ?? []), ...alterationNotes(job, [...taken])];
  return { ...slicing, slices: [...taken], unread: [...slicing.unread, ...unread], ...(notes.length > 0 && { notes }) };
}

/** A command with no workspace gets windows, which are not always the files that it expects. */
function alterationNotes(job: Job, slices: readonly Slice[]): string[] {
  return job.workers.flatMap(({ contract, matches }) => {
    if (contract.kind !== "command" || contract.workspace) return [];
    const windows = slices.filter(matches).flatMap((slice) => nameWindows(slice.windows));
    const altered = {
      redacted: windows.filter(({ text }) => text.includes("[REDACTED:")),
      renamed: windows.filter(({ file, name }) => !`/${file}`.endsWith(`/${name}`)),
    };
    return Object.entries(altered).flatMap(([how, own]) => {
      const files = someOf([...new Set(own.map(({ file }) => file))]);
      const note = `The command "${contract.worker}" got these files ${how}: ${files}. \`workspace: true\` gives it the exact ones.`;
      return own.length > 0 ? [note] : [];
    });
  });
}

/** How many workers take the slice without waiting for another. */
export function firstWorkers(job: Job, slice: Slice): number {
  return job.workers.filter((worker) => worker.after.length === 0 && worker.matches(slice)).length;
}

/** One for each model on each slice. Tools, retries and second opinions take more. */
export function modelCalls({ workers }: Job, slices: readonly Slice[]): number {
  const models = workers.filter(({ contract }) => contract.kind === "model");
  return slices.reduce((sum, slice) => sum + models.filter(({ matches }) => matches(slice)).length, 0);
}

/** The slices that were held in reserve, and that no worker was then given. */
export function unreadReserve(slices: Slices, results: readonly TaskResult[]): Unread[] {
  return [...slices]
    .filter(([id, { reserve }]) => reserve && !results.some(({ slice_id }) => slice_id === id))
    .flatMap(([, { windows }]) => windows.map(spanOf))
    .map(({ file, start_line, end_line }) => ({
      file,
      reason: `lines ${start_line}-${end_line} rank far below the likely cause; --thorough reads them too`,
    }));
}

export function numberSlices({ slices }: Slicing): Slices {
  return new Map(slices.map((slice, index) => [`s${index + 1}`, slice]));
}

export function summarise(slices: Slices): SliceSummary[] {
  return [...slices].map(([slice_id, { windows, tree, facts, reserve, time }]) => {
    const files = tree?.files?.flatMap(({ path: file, lines }) =>
      lines ? { file, start_line: 1, end_line: lines } : [],
    );
    const spans = files ?? windows.map(spanOf);
    const [first = { file: tree?.name ?? "", start_line: 1, end_line: 0 }] = spans;
    return {
      slice_id,
      ...first,
      ...(spans.length > 1 && { windows: spans }),
      ...(facts && { facts }),
      ...(reserve && { reserve }),
      ...(time && { time }),
    };
  });
}

export function spanOf(window: Window): Span {
  return { file: window.file, start_line: window.start_line, end_line: endLineOf(window) };
}
