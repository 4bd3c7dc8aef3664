import { linesFrom } from "../../../contract/coverage.js";
import type { Unread } from "../../../contract/slice.js";
import { unreadable } from "../read/inputs.js";
import type { OpenOptions } from "../read/open.js";
import { fileLine } from "../read/read.js";
import type { Source } from "../read/source.js";
import { type Log, startLog } from "./log.js";
import { addOddities } from "./oddities.js";
import { addHalf, halve, scanBeside } from "./parallel.js";
import { Problems } from "./problems.js";
import { scanParts } from "./scanner.js";

export interface Scan {
  logs: Log[];
  problems: Problems;
  unread: Unread[];
}

export interface ScanOptions extends OpenOptions {
  /** Count the templates of harmless lines too, which a comparison with a baseline needs. */
  everyLine: boolean;
  /** Logs of more bytes than this are scanned on two threads. */
  parallelFromBytes?: number;
  signal?: AbortSignal;
}

/** Reads each source once, and counts its problems. A source that breaks off keeps what was read of it. */
export async function scan(sources: readonly Source[], options: ScanOptions): Promise<Scan> {
  const { period, zone, everyLine, signal } = options;
  const opened: Log[] = [];
  const unread: Unread[] = [];
  for (const source of sources) {
    signal?.throwIfAborted();
    await startLog(source, options).then(
      (log) => opened.push(log),
      (error) => unread.push(unreadable(source.file, error)),
    );
  }

  const problems = new Problems();
  const [first, second] = await halve(opened, options.parallelFromBytes);
  const [, half] = await Promise.all([
    scanParts(first, problems, everyLine, signal),
    second.length > 0 ? scanBeside(second, { period, timezone: zone?.name, everyLine }, signal) : undefined,
  ]);
  if (half) addHalf(second, half, problems);

  const isKept = ({ broken, lines }: Log): boolean => !broken || (lines > 0 && !broken.refused);
  for (const log of opened) {
    const after = isKept(log) ? `after line ${fileLine(log, log.lines)}: ` : "";
    if (log.broken) unread.push({ file: log.source.file, reason: after + log.broken.reason, required: true });
    else unread.push(...unreadIn(log));
  }
  // With a baseline, what is new or gone is known, and need not be guessed from what is rare.
  if (!everyLine)
    await addOddities(
      opened.filter((log) => !log.broken),
      problems,
      signal,
    );
  return { logs: opened.filter(isKept), problems, unread };
}

/** The scan has been through every record that the log's reader gave. */
function unreadIn(log: Log): Unread[] {
  const scanned = linesFrom(1, fileLine(log, log.lines));
  log.coverage.read(scanned);
  return log.coverage.unread([scanned]);
}
