import { isRecord } from "../../../contract/json.js";
import { type Level, levelNamed, syslogLevel } from "./level.js";
import { type Calendar, epochTime, type Time, timeIn } from "./time.js";

/** The fields of a JSON record, or the columns of a table's row, by what they are for. */
export interface Fields {
  time?: Time;
  level?: { level: Level; label: string };
  message?: string;
  /** The service, unit or container that wrote it. */
  source?: string;
  /** A collector wrote the record around a line of another program's, so its level says little. */
  collected: boolean;
  /** The others, as `name=value`. */
  rest: string[];
}

/** A name in any case, with `_`, `-`, a space or nothing between its words. */
function names(...lists: string[]): RegExp {
  return new RegExp(`^(?:${lists.join("|").replaceAll(" ", "[-_ ]?")})$`, "i");
}

/** The names that each kind of field goes by, the surest first. */
export const FIELD_NAMES: Record<"time" | "level" | "message", RegExp[]> = {
  time: [
    names(
      String.raw`@?time stamp|time|ts|t|@t|t\.\$date|date(?: and)? time|asctime|time unix nano|__realtime_timestamp|_time`,
      String.raw`time (?:generated|created)(?:\.SystemTime| \[UTC\])?|instant\.epochSecond|last timestamp|event time|last seen`,
      "zeit(?:stempel|punkt)?|datum und uhrzeit|date et heure|horodatage|fecha y hora|时间|日期和时间|日付と時刻",
    ),
    /^(?!.*(?:ingest|expir|until|deadline|due|next|valid|birth|response|elapsed)).*(?:time|stamp|date|datum|millis|epoch|nano|_at|[a-z]At\b|fecha|^dt$)/i,
  ],
  level: [
    names(
      String.raw`(?:log\.|log |detected )?level(?: name|\.name| display name)?|lvl|severity(?: text| level)?|@l|@level|entry type`,
      "ebene|stufe|schweregrad|niveau|nivel|livello|级别|レベル|уровень",
    ),
    names("severity number|priority|s"),
    names("status|type"),
  ],
  message: [
    names(
      "msg|@?message|body|short message|text payload|@m|_raw|_msg|log (?:message|entry)|rendered (?:message|description)",
      "meldung|nachricht|mensaje|mensagem|messaggio|消息|メッセージ|сообщение",
    ),
    names("log|line|event|@mt|message template|content|text|(?:result )?description|beschreibung|details?|note|output"),
  ],
};

const SOURCE = [
  names(String.raw`service(?:\.name| name)?|SYSLOG_IDENTIFIER|(?:.+\.)?container[._]?name|app|provider(?: |\.)name`),
  names("_SYSTEMD_UNIT|log stream name|@log stream|(?:.+\\.)?pod[._]?name|container|pod|job|source"),
];
/** What only collectors call the line that they carry, and fields that only they add. */
const COLLECTED =
  /^(?:__REALTIME_TIMESTAMP|SYSLOG_IDENTIFIER|_SYSTEMD_UNIT|textPayload|_raw|log|line|@message|LogMessage|LogEntry|ResultDescription|ingestionTime|logStreamName)$/;
/** The objects in which exporters put a record's own fields. */
const NESTING =
  /^(?:(?:attributes|_source|jsonPayload|result|properties|@?fields|content|record|labels|System|RenderingInfo)\.)+/;
/** Fields that are the same on every line, or that mean nothing to a reader. */
const CLUTTER = names(
  String.raw`_.*|v|pid|hostname|ecs\.version|trace_flags|flags|observed time.*|SYSLOG_.*|insertId|logName|receiveTimestamp`,
  String.raw`(?:resource|agent|host|kubernetes|metadata|instant)\..*|(?:tags|sort)\.\d+|ingestionTime|@ptr|eventId_?\d|stream`,
);
/** Fields that go first, so that they outlast the cutting of a long line. */
const TELLING =
  /(?:^|[._-])(?:status(?:_?code)?|err|error|exception|exc_info|stack(?:_?trace)?|reason|message|(?:trace|req|request)_?id)$/i;

interface Field {
  /** Without the objects that an exporter put it in. */
  name: string;
  value: string;
  /** How many such objects there were. */
  nesting: number;
}

/** Undefined if the text is not a JSON object, or has no time, level or message. */
export function fieldsIn(json: string, calendar: Calendar): Fields | undefined {
  const fields = flatten(parse(json), "", 0, []);
  const take = <T>(kinds: RegExp[], read: (field: Field) => T | undefined): T | undefined => {
    for (const kind of kinds) {
      // Of two levels, the inner is the program's own and the outer is its collector's.
      for (const field of fields.filter(({ name }) => kind.test(name)).sort((a, b) => b.nesting - a.nesting)) {
        const found = read(field);
        if (found === undefined) continue;
        fields.splice(fields.indexOf(field), 1);
        return found;
      }
    }
    return undefined;
  };
  const collected = fields.some(({ name }) => COLLECTED.test(name));
  const time = take(FIELD_NAMES.time, ({ value }) => epochTime(Number(value)) ?? timeIn(value.trim(), calendar));
  const level = take(FIELD_NAMES.level, levelOf);
  const message = take(FIELD_NAMES.message, (field) => field);
  if (!time && !level && !message) return undefined;
  const source = SOURCE.map((kind) => fields.find(({ name }) => kind.test(name))).find(Boolean)?.value;
  const rest = fields
    .filter(({ name, value }) => value !== "" && !CLUTTER.test(name) && (!collected || !message || TELLING.test(name)))
    .sort((a, b) => Number(TELLING.test(b.name)) - Number(TELLING.test(a.name)))
    .map(({ name, value }) => `${name}=${/\s/.test(value) ? `"${value}"` : value}`);
  return { time, level, message: message?.value, source, collected: collected && message !== undefined, rest };
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json.replace(/,$/, ""));
  } catch {
    return null;
  }
}

const MAX_NAMED_DEPTH = 12;

/** All that a value holds, as text, however deep it is. */
function leavesOf(value: unknown): string {
  const leaves: string[] = [];
  const pending: [string, unknown][] = [["", value]];
  for (const [name, inner] of pending) {
    if (typeof inner !== "object") leaves.push(`${name && `${name}=`}${inner}`);
    else for (const entry of Object.entries(inner ?? {})) pending.push(entry);
  }
  return leaves.join(" ");
}

function flatten(value: unknown, path: string, depth: number, fields: Field[]): Field[] {
  if (value === null || value === undefined) return fields;
  if (depth > MAX_NAMED_DEPTH) return flatten(leavesOf(value), path, 0, fields);
  // The journal writes a message with colours in it as a list of bytes.
  if (path === "MESSAGE" && Array.isArray(value)) return flatten(Buffer.from(value).toString(), path, depth, fields);
  if (typeof value !== "object") {
    const nest = NESTING.exec(path)?.[0] ?? "";
    fields.push({ name: path.slice(nest.length), value: String(value), nesting: nest ? nest.split(".").length : 0 });
    return fields;
  }
  // OpenTelemetry writes attributes as { key, value }, and each value as { stringValue } or the like.
  if (depth > 0 && isRecord(value) && "key" in value && "value" in value) {
    return flatten(value.value, String(value.key), depth + 1, fields);
  }
  for (const [name, inner] of Object.entries(value)) {
    const innerPath = /^(?:string|int|bool|double)Value$/.test(name) ? path : path ? `${path}.${name}` : name;
    flatten(inner, innerPath, depth + 1, fields);
  }
  return fields;
}

function levelOf({ name, value }: Field): Fields["level"] {
  const written = value.trim().replace(/^SEVERITY_NUMBER_/, "");
  // A `status` or a `type` is often something else, so only a plain word counts there.
  if (/^(?:status|type)$/i.test(name) && !/^[a-z]{4,}$/i.test(written)) return undefined;
  const level = /^\d+$/.test(written) ? numberedLevel(Number(written), name) : levelNamed(written);
  return level && { level, label: (/^[a-z]{4,}$/i.test(written) ? written : level).toUpperCase() };
}

function numberedLevel(value: number, name: string): Level | undefined {
  const from = (warning: number, error: number, fatal: number): Level =>
    value >= fatal ? "fatal" : value >= error ? "error" : value >= warning ? "warning" : "info";
  if (name === "PRIORITY") return syslogLevel(value);
  if (/number$/i.test(name)) return from(13, 17, 21);
  // Azure's Application Insights.
  if (/^severityLevel$/i.test(name)) return from(2, 3, 4);
  if (!/level$/i.test(name)) return undefined;
  if (value >= 100) return from(300, 400, 500);
  if (value >= 10) return from(40, 50, 60);
  // Windows counts down from 5, and 0 is "always".
  if (name === "Level") return value === 0 ? "info" : syslogLevel(value + 1);
  // Other programs count in both directions, and agree only that 3 is an error.
  return value === 3 ? "error" : undefined;
}
