import { join } from "node:path";
import type { Readable } from "node:stream";
import { PortholeError } from "../../contract/errors.js";
import type { Input, LineRange, Slice, Slicer, Slicing, Window } from "../../contract/slice.js";
import { type Root, rootOf, STDIN } from "../../material/find.js";
import { periodOf } from "./parse/period.js";
import { zoneNamed } from "./parse/zone.js";
import { findSources, refuse, reopen } from "./read/inputs.js";
import { type OpenOptions, openLog } from "./read/open.js";
import { numberRecords, type OpenLog } from "./read/read.js";
import { type Scan, type ScanOptions, scan } from "./score/scan.js";
import { Baseline } from "./select/baseline.js";
import { causeNotes, describe, leftOver, likelyCauseOf } from "./select/describe.js";
import { type Selection, select } from "./select/index.js";
import { allClearNotes, inputOf, periodNote, timeNotes } from "./select/notes.js";
import { readLines, readWindows } from "./select/window.js";

export interface LogOptions {
  /** Files, folders, globs, or `-` for standard input. */
  paths: string[];
  /** A passing run or a healthy period, to rank by what differs from it. */
  baseline?: string;
  /** Lines in all windows together. */
  maxLines?: number;
  since?: string;
  until?: string;
  /** The zone of times that name none, such as `Europe/Berlin`, `+05:30` or `local`. The default is UTC. */
  timezone?: string;
  /** Characters in one window. The default is 4000. */
  windowChars?: number;
  cwd?: string;
  stdin?: Readable;
  /** Absolute folders that are never entered, such as the runs directory. */
  exclude?: string[];
}

const DEFAULT_SLICES = 8;
const MAX_GONE_NOTES = 5;

/** Finds the windows of logs that are most likely to explain a failure. It needs no model, and always picks the same. */
export function logSlicer(options: LogOptions): Slicer {
  const { maxLines, windowChars = 4000, cwd = process.cwd() } = options;
  const zone = options.timezone === undefined ? undefined : zoneNamed(options.timezone);
  const period = periodOf(options, Date.now(), zone);
  const rootFor = (path: string): Root => (path === STDIN ? { path } : rootOf(path, cwd));
  const roots = [...new Set(options.paths)].map(rootFor);
  const healthyRoots = options.baseline === undefined ? [] : [rootFor(options.baseline)];
  let opened: OpenLog[] = [];

  return {
    roots: [...roots, ...healthyRoots].map(({ path }) => path).filter((path) => path !== STDIN),

    async slice({ maxSlices, signal }): Promise<Slicing> {
      const everyLine = healthyRoots.length > 0;
      const healthy = everyLine ? await scanRoots(healthyRoots, options, { everyLine, zone, signal }) : undefined;
      const healthyFiles = healthy?.logs.flatMap(({ source }) => source.path ?? []) ?? [];
      const healthyPaths = healthyRoots.flatMap(({ path, glob }) => (glob ? healthyFiles : path));
      const exclude = [...(options.exclude ?? []), ...healthyPaths];
      const current = await scanRoots(roots, { ...options, exclude }, { everyLine, period, zone, signal });
      opened = [...current.logs];
      const baseline = healthy && new Baseline(healthy, current);
      const slices = maxSlices ?? (maxLines === undefined ? DEFAULT_SLICES : Infinity);
      const budget = { lines: maxLines ?? Infinity, slices, windowChars };
      const selection = await select(current, { budget, baseline, signal });
      const chosen = await slicesOf(selection, signal);
      return {
        slices: chosen,
        likely_cause: await likelyCauseOf(chosen, selection, signal),
        inputs: current.logs.map(inputOf),
        unread: [...current.unread, ...leftOver(current.logs, selection)],
        notes: [
          ...(healthy?.unread ?? []).map(({ file, reason }) => `The baseline's ${file} was left out: ${reason}.`),
          ...(chosen.length === 0 ? allClearNotes(current.logs) : []),
          ...causeNotes(selection),
          ...(await goneNotes(baseline, signal)),
          ...(period && chosen.length === 0 ? [periodNote(period)] : []),
          ...timeNotes(current.logs, period),
        ],
      };
    },

    async read(input, range): Promise<Window> {
      const known = opened.find(({ source }) => source.file === input.file && source.path === input.path);
      const failed = (error: unknown): never => {
        throw error instanceof PortholeError ? error : refuse(input.file, error);
      };
      const log = known ?? (await reopenLog(input, { period, zone }).catch(failed));
      if (!known) opened.push(log);
      const clamped = { ...range, start_line: Math.max(1, range.start_line) };
      const window = await readLines(log, clamped).catch(failed);
      return { start_line: clamped.start_line, text: "", ...window, file: input.file };
    },
  };
}

async function scanRoots(roots: Root[], options: LogOptions, scanOptions: ScanOptions): Promise<Scan> {
  const found = await findSources(roots, { ...options, signal: scanOptions.signal });
  const result = await scan(found.sources, scanOptions);
  const unread = [...found.unread, ...result.unread];
  if (result.logs.length > 0) return { ...result, unread };
  const where = roots.map(({ path, glob = "" }) => (path === STDIN ? "standard input" : join(path, glob))).join(", ");
  const causes = unread.slice(0, 5).map(({ file, reason }) => `${file}: ${reason}`);
  throw new PortholeError(
    "input",
    `There is no log to read in ${where || "the inputs"}${causes.length > 0 ? ` (${causes.join("; ")})` : ""}.`,
    "Name text logs, plain or packed, or a folder that holds some.",
  );
}

async function slicesOf(selection: Selection, signal?: AbortSignal): Promise<Slice[]> {
  const { picks } = selection;
  const slices: Slice[] = [];
  for (const scored of new Set(picks.map((pick) => pick.scored))) {
    const own = picks.filter((pick) => pick.scored === scored);
    const ranges = own.map(({ start, end }): LineRange => ({ start_line: start, end_line: end }));
    const windows = await readWindows(scored.log, ranges, signal);
    for (const [index, pick] of own.entries()) {
      const window = windows[index];
      if (!window?.text) refuse(scored.log.source.file, "it was truncated while it was being read");
      slices[picks.indexOf(pick)] = describe(pick, window, selection);
    }
  }
  return slices;
}

async function goneNotes(baseline: Baseline | undefined, signal?: AbortSignal): Promise<string[]> {
  const notes: string[] = [];
  for (const { first, count } of baseline?.gone().slice(0, MAX_GONE_NOTES) ?? []) {
    const [window] = await readWindows(first.log, [{ start_line: first.line, end_line: first.line }], signal);
    const sample = window?.text.trim().slice(0, 200);
    notes.push(
      `Gone: the baseline's ${first.log.source.file} has ${count} lines like this, and now there is none: ${sample}`,
    );
  }
  return notes;
}

/** Opens a stored input again. One that has no format is from a release that took each line for one record. */
async function reopenLog(input: Input, options: OpenOptions): Promise<OpenLog> {
  const log = await openLog(await reopen(input), options);
  if (input.format === undefined) log.format = undefined;
  log.skipsAsides = input.reader === undefined;
  // A log that breaks off can still be read up to there.
  await numberRecords(log).catch(() => {});
  return log;
}
