// Large inputs are scanned in two halves, the second on a thread of its own. Where they are parted depends only on
// their sizes, so the result is the same on any machine.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { Worker } from "node:worker_threads";
import type { Period } from "../parse/period.js";
import { zoneNamed } from "../parse/zone.js";
import { LF } from "../read/blocks.js";
import { fileSource, type Source } from "../read/source.js";
import { textStream } from "../read/stream.js";
import { type Log, startLog } from "./log.js";
import { type Problem, Problems } from "./problems.js";
import { noteProblem, type Part, scanParts } from "./scanner.js";

/** Below this, starting a thread takes longer than it saves. */
const PARALLEL_FROM_BYTES = 64 * 2 ** 20;

/** What the second thread is asked to do. Only plain data crosses to it and back. */
export interface Order {
  period?: Period;
  timezone?: string;
  everyLine: boolean;
  parts: (Required<Omit<Source, "chunks" | "member">> & { from?: number })[];
}

type Tally = Pick<Log, "lines" | "marks" | "bookmarks" | "dropped" | "span" | "broken"> &
  Pick<Log["numbering"], "shared">;

/** What it found. Each line is counted from the start of its part. */
export interface Half {
  tallies: Tally[];
  problems: (Omit<Problem, "first" | "last"> & Record<"first" | "last", { part: number; line: number }>)[];
  complete: boolean;
}

/** The second half takes files from the end, and the end of one more, until it has half of the bytes. */
export async function halve(logs: readonly Log[], fromBytes: number = PARALLEL_FROM_BYTES): Promise<[Part[], Part[]]> {
  const [first, second]: [Part[], Part[]] = [[], []];
  const total = logs.reduce((sum, { source }) => sum + source.bytes, 0);
  let wanted = total < fromBytes ? 0 : Math.floor(total / 2);
  for (const log of logs.toReversed()) {
    const { path, member, bytes } = log.source;
    const canMove = wanted > 0 && path !== undefined && member === undefined && !log.format;
    const middle =
      canMove && bytes > wanted ? await lineStartAfter(log.source, bytes - wanted).catch(() => undefined) : undefined;
    if (middle !== undefined) {
      first.push({ log, to: middle });
      second.push({ log, from: middle });
      wanted = 0;
    } else if (canMove && bytes < 2 * wanted) {
      second.push({ log });
      wanted -= bytes;
    } else first.push({ log });
  }
  return [first.reverse(), second.reverse()];
}

/** Undefined if reading cannot start in the middle, as in a packed file. */
async function lineStartAfter(source: Source, offset: number): Promise<number | undefined> {
  const text = await textStream(source);
  await text.chunks.return(undefined);
  if (text.offset === undefined || text.offset >= offset) return undefined;
  for await (const chunk of source.chunks(offset))
    return chunk.includes(LF) ? offset + chunk.indexOf(LF) + 1 : undefined;
  return undefined;
}

export async function scanBeside(
  parts: readonly Part[],
  options: Omit<Order, "parts">,
  signal?: AbortSignal,
): Promise<Half> {
  const order: Order = {
    ...options,
    parts: parts.map(({ log: { source }, from }) => {
      const { file, path = "", bytes, modifiedMs } = source;
      return { file, path, bytes, modifiedMs, from };
    }),
  };
  const program = new URL("./scan-thread.js", import.meta.url);
  // Run from its sources, or bundled into another program, porthole has no such file.
  if (!existsSync(program)) return scanHalf(order, signal);
  const thread = new Worker(program, {
    workerData: order,
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 12 },
  });
  try {
    const [half] = await once(thread, "message", { signal });
    return half;
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    await thread.terminate();
  }
}

export async function scanHalf(order: Order, signal?: AbortSignal): Promise<Half> {
  const options = { period: order.period, zone: order.timezone === undefined ? undefined : zoneNamed(order.timezone) };
  const parts: Part[] = [];
  for (const { file, path, bytes, modifiedMs, from } of order.parts) {
    parts.push({ log: await startLog(fileSource(file, path, bytes, modifiedMs), options), from });
  }
  const problems = new Problems();
  await scanParts(parts, problems, order.everyLine, signal);
  const indexes = new Map(parts.map(({ log }, index) => [log, index]));
  const plain = ({ log, line }: Problem["first"]) => ({ part: indexes.get(log) ?? 0, line });
  return {
    tallies: parts.map(({ log: { lines, marks, bookmarks, dropped, span, numbering, broken } }) => ({
      lines,
      marks,
      bookmarks,
      dropped,
      span,
      shared: numbering.shared,
      broken,
    })),
    problems: problems.all().map((problem) => ({ ...problem, first: plain(problem.first), last: plain(problem.last) })),
    complete: problems.complete,
  };
}

/** Adds what the second half found to the logs and the problems, as if the scan had gone on into it. */
export function addHalf(parts: readonly Part[], half: Half, problems: Problems): void {
  const starts = parts.map(({ log }) => ({ log, before: log.lines }));
  for (const { first, last, count, ...rest } of half.problems) {
    const [from, to] = [starts[first.part], starts[last.part]];
    if (!from || !to) continue;
    const places = {
      first: { log: from.log, line: from.before + first.line },
      last: { log: to.log, line: to.before + last.line },
    };
    noteProblem(problems, { ...rest, ...places }).count += count;
  }
  problems.complete &&= half.complete;
  for (const [index, { log, before }] of starts.entries()) {
    const tally = half.tallies[index];
    if (!tally) continue;
    const moved = <T extends { line: number }>(items: T[]): T[] =>
      items.map((item) => ({ ...item, line: before + item.line }));
    const times = [...(log.span ?? []), ...(tally.span ?? [])];
    log.marks = log.marks.concat(moved(tally.marks));
    log.bookmarks = log.bookmarks.concat(moved(tally.bookmarks));
    log.lines += tally.lines;
    log.dropped += tally.dropped;
    for (const { first, last } of tally.shared) log.numbering.continue(before + first, last - first);
    log.broken ??= tally.broken;
    if (times.length > 0) log.span = [Math.min(...times), Math.max(...times)];
  }
}
