// JSON that is not one record a line: pretty-printed records, a list of them, or an export with lists inside.
import { isRecord } from "../../../contract/json.js";
import { FIELD_NAMES } from "../fields.js";
import { KEPT_LINE_BYTES } from "../limits.js";
import { type Recogniser, type Row, type Splitter, splitText } from "./format.js";

/** The lists in which exporters keep their records. */
const EXPORTS: Record<string, string> = {
  logRecords: "OTLP",
  log_records: "OTLP",
  events: "CloudWatch",
  logEvents: "CloudWatch",
  values: "Loki",
  entries: "JSON",
  hits: "Elasticsearch",
  rows: "JSON",
  results: "JSON",
  records: "JSON",
  Records: "JSON",
  items: "JSON",
  logs: "JSON",
  data: "JSON",
  value: "JSON",
};
const LIST = /"([\w-]{1,40})"\s*:\s*\[\s*[{[]/g;

export const json: Recogniser = (head) => {
  const start = head.trimStart();
  const formatOf = (name: string, list?: string) =>
    ({
      name,
      rows: (source) => splitText(source, new JsonSplitter(list)),
    }) satisfies ReturnType<Recogniser>;
  if (/^\[\s*\{\s*"/.test(start)) return formatOf("a JSON list", "");
  if (!/^\{\s*"/.test(start)) return undefined;
  const splitter = new JsonSplitter(undefined);
  splitter.take(start);
  const first = splitter.rows[0]?.text ?? start;
  const lists = isOneRecord(first) ? [] : Array.from(first.matchAll(LIST), ([, name = ""]) => name);
  const list = lists.find((name) => Object.hasOwn(EXPORTS, name)) ?? lists[0];
  if (list) return formatOf(`an export of ${Object.hasOwn(EXPORTS, list) ? EXPORTS[list] : "JSON"} records`, list);
  const firstLine = start.slice(0, start.indexOf("\n") >>> 0);
  const isOwnLine = splitter.firstLength >= firstLine.replace(/[,\s]+$/, "").length && splitter.firstLines === 1;
  return isOwnLine || splitter.firstLength === 0 ? undefined : formatOf("JSON records");
};

/** A record that has a list among its fields is no export. */
function isOneRecord(text: string): boolean {
  const value = parse(text);
  const names = isRecord(value) ? Object.keys(value) : [];
  const kinds = [FIELD_NAMES.message[0], FIELD_NAMES.level[0], FIELD_NAMES.time[0]];
  return names.some((name) => kinds.some((kind) => kind?.test(name)));
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const [LF, QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = Array.from('\n"\\[]{}', (mark) =>
  mark.charCodeAt(0),
);
/** A record beyond this is passed on in pieces, as plain text, so that none of it goes unread. */
const MAX_RECORD_CHARS = KEPT_LINE_BYTES - 1024;

/**
 * Finds where each record starts and ends without building any value, so that a file of any size takes little memory.
 * A parser would stop at the first fault, but a log that was cut off, or that has plain lines in it, must still be read.
 */
class JsonSplitter implements Splitter {
  readonly rows: Row[] = [];
  /** The size of the first value, once it is whole. */
  firstLength = 0;
  firstLines = 0;

  #line = 1;
  #depth = 0;
  #inString = false;
  #escaped = false;
  /** The depth at which records start, while a list of them is open. */
  #listDepth: number | undefined;
  #hadList = false;
  /** What has been read since the last record's start or end, and the line that it starts on. */
  #open = "";
  #openLine = 1;
  #context: Context = {};
  #endsLine = false;

  /** `list` names the lists that hold the records. `""` is a list that is the whole file. */
  constructor(private readonly list: string | undefined) {}

  take(piece: string): void {
    let from = 0;
    const close = (at: number): Row => {
      const row = { line: this.#openLine, text: this.#open + piece.slice(from, at) };
      [this.#open, this.#openLine, from] = ["", this.#line, at];
      return row;
    };
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (code === LF) {
        // No string spans lines, so this one was cut off.
        if (this.#inString) [this.#depth, this.#listDepth, this.#inString] = [0, undefined, false];
        this.#line++;
        if (this.#depth === 0) this.#addText(close(at + 1));
      } else if (this.#inString) {
        this.#inString = this.#escaped || code !== QUOTE;
        this.#escaped = !this.#escaped && code === BACKSLASH;
      } else if (code === QUOTE) this.#inString = this.#depth > 0;
      else if (code === OPEN || code === OPEN_LIST) {
        const before = (): string => this.#open + piece.slice(from, at);
        if (this.#depth === 0 && !this.#startsValue(code, before())) continue;
        if (this.#depth === 0 || this.#depth === this.#listDepth) this.#addText(close(at));
        this.#depth++;
        if (code === OPEN_LIST && this.#listDepth === undefined && this.#isRecordList(before())) {
          this.#context = { ...this.#context, ...contextIn(close(at + 1).text) };
          [this.#listDepth, this.#hadList] = [this.#depth, true];
        }
      } else if ((code === CLOSE || code === CLOSE_LIST) && this.#depth > 0) {
        if (this.#depth-- === this.#listDepth) {
          this.#addText(close(at + 1));
          this.#listDepth = undefined;
        }
        if (this.#depth === this.#listDepth || (this.#depth === 0 && !this.#hadList)) this.#addRecord(close(at + 1));
        else if (this.#depth === 0) [, this.#hadList, this.#context] = [close(at + 1), false, {}];
      }
    }
    this.#open += piece.slice(from);
    this.#endsLine = piece === "" ? this.#endsLine : piece.endsWith("\n");
    if (this.#open.length > MAX_RECORD_CHARS) {
      from = piece.length;
      this.#addText(close(piece.length));
    }
  }

  end(): void {
    this.#addText({ line: this.#openLine, text: this.#open });
    this.rows.push({ line: this.#line - Number(this.#endsLine), text: "" });
  }

  #startsValue(code: number, before: string): boolean {
    return /^[\s,]*$/.test(before) && (code === OPEN || this.list === "");
  }

  #isRecordList(before: string): boolean {
    if (this.list === "") return this.#depth === 1;
    return this.list !== undefined && before.slice(-200).replace(/\s/g, "").endsWith(`"${this.list}":`);
  }

  #addRecord({ line, text }: Row): void {
    const spans = text.includes("\n");
    if (this.firstLength === 0) [this.firstLength, this.firstLines] = [text.length, this.#line - line + 1];
    const flat = spans ? text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, "$1") : text;
    this.rows.push({ line: line + (spans ? linesToMessage(text) : 0), text: withContext(flat, this.#context) });
  }

  #addText({ line, text }: Row): void {
    if (text.length < 2) return;
    for (const [index, part] of text.split("\n").entries()) {
      if (/[^\s,[\]{}]/.test(part)) this.rows.push({ line: line + index, text: part });
    }
  }
}

const MESSAGE_KEY =
  /"(?:@?message|msg|textPayload|body|_raw|log|line|@m|@mt|content)"\s*(?:,\s*"value"\s*)?:\s*(?:\{\s*"stringValue"\s*:\s*)?"/i;

/** A record of many lines is cited by that of its message, or else by its longest. */
function linesToMessage(text: string): number {
  const key = MESSAGE_KEY.exec(text);
  if (key) return text.slice(0, key.index + key[0].length).split("\n").length - 1;
  const lengths = text.split("\n").map((line) => line.trim().length);
  return lengths.indexOf(lengths.reduce((longest, length) => Math.max(longest, length)));
}

/** What an export says once, before a list, of all the records in it. */
interface Context {
  service?: string;
  labels?: unknown;
  columns?: string[];
}

function contextIn(text: string): Context {
  const service = /"service\.name"\s*,\s*"value"\s*:\s*\{\s*"string_?[vV]alue"\s*:\s*("[^"\\]*")/.exec(text)?.[1];
  const labels = parse(/"stream"\s*:\s*(\{[^{}]*\})/.exec(text)?.[1] ?? "");
  const columns = parse(/"(?:columns|fields)"\s*:\s*(\[[^[\]]*\])/.exec(text)?.[1] ?? "");
  return {
    ...(service && { service }),
    ...(labels !== undefined && { labels }),
    ...(Array.isArray(columns) && { columns: columns.map((column) => String(column?.name ?? column)) }),
  };
}

/** Makes an object of a record that is a list: Loki's pair, a row of Azure's or Splunk's, CloudWatch Insights' fields. */
function withContext(text: string, { service, labels, columns = ["timestamp", "line"] }: Context): string {
  if (text.startsWith("{")) return service && text !== "{}" ? `${text.slice(0, -1)},"service":${service}}` : text;
  const cells = parse(text);
  if (!Array.isArray(cells)) return text;
  const named = cells.map((cell, at) =>
    isRecord(cell) && "field" in cell ? [cell.field, cell.value] : [columns[at] ?? at, cell],
  );
  return JSON.stringify({ ...Object.fromEntries(named), labels });
}
