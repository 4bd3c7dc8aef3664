// JSON that is not one record a line: pretty-printed records, a list of them, or an export with lists inside.
import { isRecord } from "../../../../contract/json.js";
import { FIELD_NAMES } from "../../parse/fields.js";
import { MAX_RECORD_BYTES, MAX_RECORD_DEPTH } from "../limits.js";
import { asRecord } from "../pieces.js";
import { type Recogniser, type Row, type Splitter, splitByPiece } from "./format.js";
import { lineBreaksIn, textRows } from "./text.js";

/** The lists in which exporters keep their records. */
const EXPORTS: Record<string, string> = {
  logRecords: "OTLP",
  log_records: "OTLP",
  events: "CloudWatch",
  logEvents: "CloudWatch",
  values: "Loki",
  hits: "Elasticsearch",
  entries: "JSON",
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
      rows: (source) => splitByPiece(source, new JsonSplitter(list)),
    }) satisfies ReturnType<Recogniser>;
  if (/^\[\s*\{\s*"/.test(start)) return formatOf("a JSON list", "");
  if (!/^\{\s*"/.test(start)) return undefined;
  const splitter = new JsonSplitter(undefined);
  splitter.take(start);
  const first = (splitter.firstLength > 0 && splitter.rows[0]?.text) || start;
  const lists = isOneRecord(parse(first)) ? [] : Array.from(first.matchAll(LIST), ([, name = ""]) => name);
  const list = lists.find((name) => Object.hasOwn(EXPORTS, name)) ?? lists[0];
  if (list) return formatOf(`an export of ${Object.hasOwn(EXPORTS, list) ? EXPORTS[list] : "JSON"} records`, list);
  const firstLine = start.slice(0, start.indexOf("\n") >>> 0);
  const isOwnLine = splitter.firstLength >= firstLine.replace(/[,\s]+$/, "").length && splitter.firstLines === 1;
  return isOwnLine || splitter.firstLength === 0 ? undefined : formatOf("JSON records");
};

/** A record that has a list among its fields is no export. */
function isOneRecord(value: unknown, depth = 0): boolean {
  const kinds = [FIELD_NAMES.message[0], FIELD_NAMES.level[0], FIELD_NAMES.time[0]];
  const isOwnField = ([name, inner]: [string, unknown]): boolean =>
    typeof inner === "object" ? isOneRecord(inner, depth + 1) : kinds.some((kind) => kind?.test(name));
  return depth < MAX_RECORD_DEPTH && isRecord(value) && Object.entries(value).some(isOwnField);
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const LF = 0x0a;
const QUOTE = 0x22;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN = 0x7b;
const CLOSE = 0x7d;
/** A record beyond this is passed on in pieces, as plain text, so that none of it goes unread. */
const MAX_RECORD_CHARS = MAX_RECORD_BYTES / 2;

const LOOK_BACK_CHARS = 200;
const CUT_SHORT = "the JSON is cut short here";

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
  /** What has been read since the last record's start or end is `#open`, and then `#piece` from `#from`. */
  #open = "";
  #piece = "";
  #from = 0;
  #openLine = 1;
  #context: Context = {};
  #endsLine = false;
  /** The start of the open record has been passed on as text. */
  #isTooLong = false;

  /** `list` names the lists that hold the records. `""` is a list that is the whole file. */
  constructor(private readonly list: string | undefined) {}

  take(piece: string): void {
    this.#piece = piece;
    this.#from = 0;
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (code === LF) this.#endLine(at);
      else if (this.#inString) {
        this.#inString = this.#escaped || code !== QUOTE;
        this.#escaped = !this.#escaped && code === BACKSLASH;
      } else if (code === QUOTE) this.#inString = this.#depth > 0;
      else if (code === OPEN || code === OPEN_LIST) this.#enter(at, code === OPEN_LIST);
      else if ((code === CLOSE || code === CLOSE_LIST) && this.#depth > 0) this.#leave(at);
    }
    this.#open = this.#textTo(piece.length);
    if (this.#open.length > MAX_RECORD_CHARS) {
      this.#open = this.#addText({ line: this.#openLine, text: this.#open }, { ends: false });
      [this.#openLine, this.#isTooLong] = [this.#line, true];
    }
    this.#endsLine = piece === "" ? this.#endsLine : piece.endsWith("\n");
  }

  end(): void {
    this.#addText({ line: this.#openLine, text: this.#open });
    const line = this.#line - Number(this.#endsLine);
    this.rows.push({ line, text: "", ...(this.#depth > 0 && { missed: CUT_SHORT }) });
  }

  #endLine(at: number): void {
    // No string spans lines, so this one was cut off.
    const isCutShort = this.#inString && this.list !== undefined;
    if (this.#inString) [this.#depth, this.#listDepth, this.#inString, this.#hadList] = [0, undefined, false, false];
    this.#line++;
    if (this.#depth === 0) this.#addText(this.#close(at + 1));
    if (isCutShort) this.rows.push({ line: this.#line - 1, text: "", missed: CUT_SHORT });
  }

  #enter(at: number, isList: boolean): void {
    const isPlainText = this.#depth === 0 && (/[^\s,]/.test(this.#justBefore(at)) || (isList && this.list !== ""));
    if (isPlainText) return;
    if (this.#depth === 0 || this.#depth === this.#listDepth) this.#addText(this.#close(at));
    this.#depth++;
    if (isList && this.#listDepth === undefined && this.#isRecordList(at)) {
      const { line, text } = this.#close(at + 1);
      this.#context = { ...this.#context, ...contextIn(text) };
      this.#addText({ line, text: withoutContext(text) }, { isAside: true });
      this.#listDepth = this.#depth;
      this.#hadList = true;
    }
  }

  #leave(at: number): void {
    if (this.#depth === this.#listDepth) {
      this.#addText(this.#close(at + 1));
      this.#listDepth = undefined;
    }
    this.#depth--;
    if (this.#depth === this.#listDepth || (this.#depth === 0 && !this.#hadList)) this.#addRecord(this.#close(at + 1));
    else if (this.#depth === 0) {
      this.#addText(this.#close(at + 1), { isAside: true });
      this.#hadList = false;
      this.#context = {};
    }
  }

  #textTo(at: number): string {
    return this.#open + this.#piece.slice(this.#from, at);
  }

  #justBefore(at: number): string {
    const from = Math.max(this.#from, at - LOOK_BACK_CHARS);
    return (from === this.#from ? this.#open.slice(-LOOK_BACK_CHARS) : "") + this.#piece.slice(from, at);
  }

  /** Gives what has been read, and starts anew at `at`. */
  #close(at: number): Row {
    const row = { line: this.#openLine, text: this.#textTo(at) };
    this.#open = "";
    this.#openLine = this.#line;
    this.#from = at;
    return row;
  }

  #isRecordList(at: number): boolean {
    if (this.list === "") return this.#depth === 1;
    return this.list !== undefined && this.#justBefore(at).replace(/\s/g, "").endsWith(`"${this.list}":`);
  }

  #addRecord({ line, text }: Row): void {
    const spans = text.includes("\n");
    if (this.firstLength === 0) [this.firstLength, this.firstLines] = [text.length, this.#line - line + 1];
    // Another program's line may have landed in the middle of it.
    if (this.#isTooLong || (spans && parse(text) === undefined)) return void this.#addText({ line, text });
    const flat = spans ? text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, "$1") : text;
    this.rows.push({ line: line + (spans ? linesToMessage(text) : 0), text: withContext(flat, this.#context) });
  }

  /** Gives what it has left, if the text goes on. */
  #addText({ line, text }: Row, { ends = true, isAside = false } = {}): string {
    this.#isTooLong = false;
    if (text.length < 2) return "";
    const { rows, rest } = textRows(text, line, ends);
    for (const row of rows)
      this.rows.push({ ...row, text: /^\s*"/.test(row.text) ? asRecord(row.text) : row.text, isAside });
    return rest;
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

const LABELS = /"stream"\s*:\s*(\{[^{}]*\})/;
const COLUMNS = /"(?:columns|fields)"\s*:\s*(\[[^[\]]*\])/;

/** The records carry these, so they are not read a second time. */
function withoutContext(text: string): string {
  const blank = (part: string): string => "\n".repeat(lineBreaksIn(part));
  return text.replace(LABELS, blank).replace(COLUMNS, blank);
}

function contextIn(text: string): Context {
  const service = /"service\.name"\s*,\s*"value"\s*:\s*\{\s*"string_?[vV]alue"\s*:\s*("[^"\\]*")/.exec(text)?.[1];
  const labels = parse(LABELS.exec(text)?.[1] ?? "");
  const columns = parse(COLUMNS.exec(text)?.[1] ?? "");
  return {
    ...(service && { service }),
    ...(labels !== undefined && { labels }),
    ...(Array.isArray(columns) && { columns: columns.map((column) => String(column?.name ?? column)) }),
  };
}

const MAX_CELL_GROUPS = 1000;

/** Makes an object of a record that is a list: Loki's pair, a row of Azure's or Splunk's, CloudWatch Insights' fields. */
function withContext(text: string, { service, labels, columns = ["timestamp", "line"] }: Context): string {
  if (text.startsWith("{")) return service && text !== "{}" ? `${text.slice(0, -1)},"service":${service}}` : text;
  // Writing JSON is recursive, as reading it is not.
  const cells = text.split(/[[{]/, MAX_CELL_GROUPS).length < MAX_CELL_GROUPS ? parse(text) : undefined;
  if (!Array.isArray(cells)) return text;
  const named = cells.map((cell, at) =>
    isRecord(cell) && "field" in cell ? [cell.field, cell.value] : [columns[at] ?? at, cell],
  );
  return JSON.stringify({ ...Object.fromEntries(named), labels });
}
