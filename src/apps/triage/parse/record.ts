// Takes the wrappers off one line, layer by layer: a CI system's stamp, a tool's prefix, a timestamp, JSON, and
// whatever of these the JSON's message is in turn.

import { ROUTINE_WARNING } from "../score/wording.js";
import { type Fields, fieldsIn } from "./fields.js";
import { isWorse, type Level, levelIn, levelNamed } from "./level.js";
import { CARRIER, type Prefix, TIMESTAMP } from "./prefixes.js";
import { visible } from "./terminal.js";
import { type Calendar, iso, type Time, timeIn } from "./time.js";

/** One thing that a program said. It depends on no other record, so it reads the same in any window. */
export interface LogRecord {
  /** The message, with its indent and without its wrappers. */
  text: string;
  /** What a reader should see before the text, such as the name of the service. */
  prefix: string;
  raw: string;
  /** The service, pod or unit that wrote it, where a wrapper names one. */
  source?: string;
  level?: Level;
  timeMs?: number;
  /** The zone of its time was guessed: `""` if none is written, and else a name with several meanings. */
  guessedZone?: string;
  /** The program gave it a time or a level itself, as a service does for the first line of each event. */
  stamped: boolean;
}

/** How one log is written. */
export interface Dialect {
  calendar: Calendar;
  prefixes: readonly Prefix[];
}

type Layer = Pick<LogRecord, "text" | "prefix" | "source" | "level" | "stamped"> & { time?: Time };

/** How the record starts that holds a line of a test's own output. */
export const CAPTURED = '{"stream":"captured","log":';

const MAX_DEPTH = 3;
const LINE_BREAK = /\r?\n[ \t]*/g;

export function recordOf(raw: string, dialect: Dialect): LogRecord {
  const { text, prefix, source, level, stamped, time } = raw.includes("\0\0")
    ? worstPart(raw, dialect)
    : unwrap(raw, dialect, 0);
  return { text, prefix, raw, source, level, timeMs: time?.ms, guessedZone: time?.guessedZone, stamped };
}

/** A time is written with a clock or as a long number, unless it is in a field of JSON. */
const SIGN_OF_TIME = /\d:\d\d|\d{8}|\{\s*"/;

/** The time of a line's record. A line with no sign of one is not taken apart. */
export function timeOf(raw: string, dialect: Dialect): number | undefined {
  return SIGN_OF_TIME.test(raw) || SIGN_OF_TIME.test(visible(raw)) ? recordOf(raw, dialect).timeMs : undefined;
}

/** A power cut leaves the start of one line, a run of NULs, and then the first line after the restart. */
function worstPart(raw: string, dialect: Dialect): Layer {
  const parts = raw.split(/\0+/).map((part) => unwrap(part, dialect, 0));
  return parts.reduce((worst, part) => (part.text === "" || isWorse(worst.level, part.level) ? worst : part));
}

function unwrap(raw: string, dialect: Dialect, depth: number): Layer {
  const carrier = CARRIER.exec(raw)?.[0] ?? "";
  const layer = withoutPrefix(visible(raw.slice(carrier.length)).trimEnd(), dialect, depth);
  if (carrier) layer.time = timeIn(carrier.slice(-48).replace(/.*\t/, ""), dialect.calendar) ?? layer.time;
  return layer;
}

function withoutPrefix(line: string, dialect: Dialect, depth: number): Layer {
  for (const { pattern } of dialect.prefixes) {
    const match = pattern.exec(line);
    // What holds a level is the program's own start of a line.
    if (!match || levelIn(match[0]) || levelNamed(match.groups?.source ?? "")) continue;
    const inner = withoutTimestamp(line.slice(match[0].length), dialect, depth);
    return within(inner, { prefix: match[0], source: match.groups?.source, time: timeIn(match[0], dialect.calendar) });
  }
  return withoutTimestamp(line, dialect, depth);
}

function withoutTimestamp(line: string, dialect: Dialect, depth: number): Layer {
  const stamp = TIMESTAMP.exec(line)?.[0];
  if (!stamp) return withoutJson(line, dialect, depth);
  const inner = withoutJson(line.slice(stamp.length), dialect, depth);
  // Before a level and no other time, it is the program's own.
  if (!inner.stamped && levelIn(line)) return plain(line, dialect.calendar);
  return within(inner, { prefix: inner.time ? "" : stamp, time: timeIn(stamp, dialect.calendar) });
}

function withoutJson(line: string, dialect: Dialect, depth: number): Layer {
  const fields = depth < MAX_DEPTH && /^\{\s*"/.test(line) ? fieldsIn(line, dialect.calendar) : undefined;
  return fields ? fromFields(fields, dialect, depth) : plain(line, dialect.calendar);
}

function plain(text: string, calendar: Calendar): Layer {
  const time = timeIn(text, calendar);
  return {
    text,
    prefix: "",
    level: levelIn(text),
    time,
    stamped: time !== undefined || /^\[?\d\d:\d\d:\d\d/.test(text),
  };
}

/** A wrapper's time is preferred, unless only the inner one names its zone. */
function within(inner: Layer, outer: Pick<Layer, "prefix" | "source" | "time">): Layer {
  const isInnerSurer = outer.time?.guessedZone !== undefined && inner.time && inner.time.guessedZone === undefined;
  const isToolsWarning = !outer.time && ROUTINE_WARNING.test(inner.text);
  return {
    text: inner.text,
    level: inner.level,
    prefix: outer.prefix + inner.prefix,
    source: outer.source ?? inner.source,
    time: isInnerSurer ? inner.time : (outer.time ?? inner.time),
    stamped: inner.stamped || (inner.level !== undefined && !isToolsWarning),
  };
}

/** An exception's name, or a line of a stack trace. */
const TRACE_LINE = /^(?:\s|Traceback |Caused by|panic: |(?:[\w$]+\.)*\w*(?:Error|Exception)\b)/;

function fromFields(
  { time, level, message = "", source, collected, rest }: Fields,
  dialect: Dialect,
  depth: number,
): Layer {
  const line = message.replace(/\r?\n$/, "");
  const inner = unwrap(/^\s*\{\s*"/.test(line) ? line.trim() : line.replace(LINE_BREAK, " | "), dialect, depth + 1);
  const others = rest.map((field) => visible(field.replace(LINE_BREAK, " | ")));
  // The message is a whole log line if it has a time, or starts with its level.
  const innerLevel = inner.stamped || levelIn(inner.text.slice(0, 32)) ? inner.level : undefined;
  const isOwn = level && !collected && !isWorse(innerLevel, level.level) && !(innerLevel && inner.stamped);
  if (isOwn && !(level.level === "info" && TRACE_LINE.test(line))) {
    const clock = time && iso(time.writtenMs).slice(11);
    const text = [clock, level.label, (inner.prefix + inner.text).trim(), ...others].filter(Boolean).join(" ");
    return { text, prefix: "", source, level: level.level, time, stamped: true };
  }
  // A collector calls all of stdout information, and may call all of stderr an error.
  const kept = !innerLevel && isWorse(level?.level, inner.level) ? level : undefined;
  const text = [inner.text, ...others].filter(Boolean).join(" ");
  const layer = {
    ...inner,
    text,
    level: kept?.level ?? inner.level,
    prefix: (kept ? `${kept.label} ` : "") + inner.prefix,
  };
  const wrapped = within(layer, { prefix: collected && source ? `${source}: ` : "", source, time });
  return { ...wrapped, stamped: wrapped.stamped && !/^\s/.test(line) };
}
