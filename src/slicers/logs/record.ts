import { type Level, levelNamed, syslogLevel } from "./level.js";
import { epochMs, timeIn } from "./time.js";

/** A line of JSON, put as a person would write it. */
export interface LogRecord {
  text: string;
  level?: Level;
  timeMs?: number;
  /** `text` is another program's line, which the record only carried. */
  wrapper?: boolean;
}

type Field = [key: string, value: string];

const MESSAGE = /^(?:(?:@?fields\.)?(?:msg|message)|body|short_message|event|textPayload|@m|@mt)$/i;
const LEVEL = /^(?:(?:@?fields|log)\.)?(?:level(?:_?name)?|lvl|loglevel|severity(?:_?text|_?number)?|priority|s|@l)$/i;
const TIME = /^(?:@?timestamp|time|ts|t|@t|t\.\$date|date(?:time)?|asctime|time_?unix_?nano|__realtime_timestamp)$/i;
/** Fields that are the same on every line, or that mean nothing to a reader. */
const CLUTTER =
  /^(?:_(?!SYSTEMD_UNIT).*|v|pid|hostname|ecs\.version|trace_flags|flags|observed_?time.*|SYSLOG_FACILITY)$/i;
/** Fields that go first, so that they outlast the cutting of a long line. */
const TELLING = /(?:^|[._])(?:status(?:_?code)?|err|error|message|(?:trace|req|request)_?id)$/i;
const OTLP_NESTING = /^resourceLogs\.\d+\.(?:scopeLogs\.\d+\.(?:logRecords\.\d+\.)?)?/;

export function recordIn(line: string, nearMs: number): LogRecord | undefined {
  const parsed = parse(line);
  if (!parsed) return undefined;
  if (typeof parsed.log === "string" && ("stream" in parsed || "time" in parsed)) {
    return { text: parsed.log.replace(/\r?\n$/, ""), timeMs: timeOf(String(parsed.time), nearMs), wrapper: true };
  }
  const fields = flatten(parsed, "", 0).map(([key, value]): Field => [key.replace(OTLP_NESTING, ""), value]);
  const take = <T>(name: RegExp, read: (value: string, key: string) => T | undefined): T | undefined => {
    for (const [index, [key, value]] of fields.entries()) {
      const found = name.test(key) ? read(value.trim(), key) : undefined;
      if (found === undefined) continue;
      fields.splice(index, 1);
      return found;
    }
    return undefined;
  };
  const timeMs = take(TIME, (value) => timeOf(value, nearMs));
  const level = take(LEVEL, (value, key) => levelOf(value, key));
  const message = take(MESSAGE, (value) => value);
  if (timeMs === undefined && !level && message === undefined) return undefined;
  const rest = fields
    .filter(([key, value]) => value !== "" && !CLUTTER.test(key))
    .sort(([a], [b]) => Number(TELLING.test(b)) - Number(TELLING.test(a)))
    .map(([key, value]) => `${key}=${/\s/.test(value) ? `"${value}"` : value}`);
  const time = timeMs === undefined ? undefined : new Date(timeMs).toISOString();
  return { text: [time, level?.label, message, ...rest].filter(Boolean).join(" "), level: level?.level, timeMs };
}

function parse(line: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(line.replace(/,$/, ""));
  } catch {
    return undefined;
  }
}

function flatten(value: unknown, key: string, depth: number): Field[] {
  if (value === null || depth > 12) return [];
  if (typeof value !== "object") return [[key, String(value)]];
  // OpenTelemetry writes attributes as { key, value }, and each value as { stringValue } or the like.
  if ("key" in value && "value" in value) return flatten(value.value, String(value.key), depth + 1);
  return Object.entries(value).flatMap(([name, inner]) => {
    const path = /^(?:string|int|bool|double)Value$/.test(name) ? key : key ? `${key}.${name}` : name;
    return flatten(inner, path, depth + 1);
  });
}

function timeOf(value: string, nearMs: number): number | undefined {
  return epochMs(Number(value)) ?? timeIn(value, nearMs);
}

function levelOf(value: string, key: string): { level: Level; label: string } | undefined {
  const level = /^\d+$/.test(value) ? numberedLevel(Number(value), key) : levelNamed(value);
  return level && { level, label: (/^[a-z]{4,}$/i.test(value) ? value : level).toUpperCase() };
}

function numberedLevel(value: number, key: string): Level | undefined {
  const from = (warning: number, error: number, fatal: number): Level =>
    value >= fatal ? "fatal" : value >= error ? "error" : value >= warning ? "warning" : "info";
  if (key === "PRIORITY") return syslogLevel(value);
  if (/number$/i.test(key)) return from(13, 17, 21);
  if (!/level$/i.test(key)) return undefined;
  if (value >= 100) return from(300, 400, 500);
  // Below 10, programs count in both directions, and agree only that 3 is an error.
  return value >= 10 ? from(40, 50, 60) : value === 3 ? "error" : undefined;
}
