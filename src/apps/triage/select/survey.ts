import type { LineRange } from "../../../contract/slice.js";
import type { Level } from "../parse/level.js";
import { isWithin } from "../parse/period.js";
import type { LogRecord } from "../parse/record.js";
import { templateOf } from "../parse/template.js";
import { type Body, bodyOf } from "../parse/trace.js";
import { visitRecords } from "../read/read.js";
import { shownWithBuried, weightOf } from "../score/buried.js";
import { SIGNAL } from "../score/judge.js";
import type { Log } from "../score/log.js";
import { BOILERPLATE, FRAME, HARMLESS } from "../score/wording.js";
import { shown } from "./shorten.js";

/** What the second pass keeps of one line. */
export interface SurveyedLine {
  text: string;
  weight: number;
  template: string;
  chars: number;
  indent: number;
  frame: boolean;
  /** A passing test, a download, or what a tool prints under every failure. */
  routine: boolean;
  /** The program said that it got over this failure. */
  gotOver?: boolean;
  stamped: boolean;
  level?: Level;
  /** Its own, or that of the line before it. */
  timeMs?: number;
  trace?: string;
  /** The service or pod that wrote it, in a log of several. */
  source?: string;
  /** Kept by `bodyAt`. */
  body?: Body;
}

/** The lines of a log that were looked at closely, by number. Lines outside the period are missing. */
export type Survey = Map<number, SurveyedLine>;

const TRACE =
  /(?:trace|request|req|correlation)[_.-]?id"?[=:] ?"?([\w-]{4,64})|\b00-([0-9a-f]{32})-[0-9a-f]{16}-|\b(?:trace|req|rid)=([\w-]{4,64})|\b(req-[0-9a-f-]{8,36})/i;

export async function survey(log: Log, ranges: LineRange[], signal?: AbortSignal): Promise<Survey> {
  const lines: Survey = new Map();
  let previous: { line: number; timeMs?: number } | undefined;
  const visit = (line: number, entry: LogRecord): void => {
    const timeMs = entry.timeMs ?? (previous?.line === line - 1 ? previous.timeMs : undefined);
    previous = { line, timeMs };
    if (!isWithin(log.period, timeMs)) return;
    const text = shownWithBuried(entry) ?? shown({ prefix: "", text: entry.text });
    const weight = weightOf(entry);
    const trace = TRACE.exec(entry.text)?.slice(1).find(Boolean);
    lines.set(line, {
      text: copyOf(text),
      weight,
      template: templateOf(entry.text) + (weight >= SIGNAL ? " !" : ""),
      chars: entry.prefix.length + text.length + 1,
      indent: text.search(/\S/),
      frame: FRAME.test(text),
      routine: HARMLESS.test(text) || BOILERPLATE.test(text),
      stamped: entry.stamped,
      level: entry.level,
      timeMs,
      source: entry.source && copyOf(entry.source),
      trace: trace && /[1-9]/.test(trace) ? copyOf(trace) : undefined,
    });
  };
  await visitRecords(log, ranges, visit, signal);
  return lines;
}

/** A part of a string keeps the whole of it in memory, and a copy does not. */
function copyOf(text: string): string {
  return Buffer.from(text).toString();
}

/** The stack trace or the diagnostic that starts at `line`. */
export function bodyAt(lines: Survey, line: number): Body {
  const head = lines.get(line);
  if (!head) return { end: line, causes: [] };
  head.body ??= bodyOf(lines, line);
  return head.body;
}
