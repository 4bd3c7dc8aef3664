import type { LineRange } from "../../../contract/slice.js";
import { SIGNAL, weightOf } from "../judge.js";
import type { Level } from "../level.js";
import { isWithin, type Period } from "../period.js";
import { visitRecords } from "../read.js";
import type { LogRecord } from "../record.js";
import type { Log } from "../scan.js";
import { shown } from "../shorten.js";
import { templateOf } from "../template.js";
import { BOILERPLATE, FRAME, HARMLESS } from "../wording.js";

/** What the second pass keeps of one line. */
export interface SurveyedLine {
  weight: number;
  template: string;
  chars: number;
  indent: number;
  frame: boolean;
  /** A passing test, a download, or what a tool prints under every failure. */
  routine: boolean;
  stamped: boolean;
  level?: Level;
  /** Its own, or that of the line before it. */
  timeMs?: number;
  trace?: string;
}

/** The lines of a log that were looked at closely, by number. Lines outside the period are missing. */
export type Survey = Map<number, SurveyedLine>;

const TRACE =
  /(?:trace|request|req|correlation)[_.-]?id"?[=:] ?"?([\w-]{4,64})|\b00-([0-9a-f]{32})-[0-9a-f]{16}-|\b(?:trace|req|rid)=([\w-]{4,64})|\b(req-[0-9a-f-]{8,36})/i;

export async function survey(log: Log, ranges: LineRange[], _period?: Period, signal?: AbortSignal): Promise<Survey> {
  const lines: Survey = new Map();
  let previous: { line: number; timeMs?: number } | undefined;
  const visit = (line: number, entry: LogRecord): void => {
    const timeMs = entry.timeMs ?? (previous?.line === line - 1 ? previous.timeMs : undefined);
    previous = { line, timeMs };
    if (!isWithin(log.period, timeMs)) return;
    const text = shown({ prefix: "", text: entry.text });
    const weight = weightOf(entry, entry.raw);
    const trace = TRACE.exec(entry.text)?.slice(1).find(Boolean);
    lines.set(line, {
      weight,
      template: templateOf(entry.text) + (weight >= SIGNAL ? " !" : ""),
      chars: entry.prefix.length + text.length + 1,
      indent: text.search(/\S/),
      frame: FRAME.test(text),
      routine: HARMLESS.test(text) || BOILERPLATE.test(text),
      stamped: entry.stamped,
      level: entry.level,
      timeMs,
      // The copy lets go of the line that the id was cut from.
      trace: trace && /[1-9]/.test(trace) ? Buffer.from(trace).toString() : undefined,
    });
  };
  await visitRecords(log, ranges, visit, signal);
  return lines;
}

const MAX_BODY_LINES = 150;

/** The last line of the stack trace or the diagnostic that starts at `line`. */
export function endOfBody(lines: Survey, line: number): number {
  const head = lines.get(line);
  let end = line;
  for (let at = line + 1; head && at <= line + MAX_BODY_LINES && at <= end + 3; at++) {
    const next = lines.get(at);
    if (!next || (next.stamped && !next.frame)) break;
    if (next.indent < 0) continue;
    const closesTrace =
      at === end + 1 && end > line && next.weight >= SIGNAL && /^(?:Traceback|Caused by)/.test(head.template);
    if (
      !(next.frame || next.indent > head.indent || head.stamped || closesTrace || next.template.startsWith("Caused by"))
    )
      break;
    end = at;
  }
  return end;
}
