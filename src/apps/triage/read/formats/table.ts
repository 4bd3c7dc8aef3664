// Tables with a header: CSV in its dialects, W3C logs of IIS and CloudFront, and the padded columns of kubectl.
import { FIELD_NAMES } from "../../parse/fields.js";
import { levelIn, levelNamed } from "../../parse/level.js";
import { type Format, type Recogniser, type Row, type Splitter, splitByLine } from "./format.js";

type Cells = (text: string) => string[];

/** A title, a date and blank rows may stand above the header. */
const MAX_HEADER_LINE = 20;
/** A quote that is not closed within this many lines was a stray one. */
const MAX_ROW_LINES = 400;
const MAX_TIME_CHARS = 60;
const W3C_HEADER = /^#Fields:\s*/;
const DELIMITERS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };

const padded: Cells = (text) => text.trim().split(/ {2,}/);
const w3c: Cells = (text) => text.replace(W3C_HEADER, "").split(/[ \t]/);

export const table: Recogniser = (head) => {
  for (const line of head.split(/\r?\n/, MAX_HEADER_LINE)) {
    const isTable = (cells: Cells): boolean =>
      isHeader(cells(line)) && areRows(head.slice(head.indexOf(line) + line.length), cells);
    if (W3C_HEADER.test(line)) return tableOf("a W3C log", line, w3c);
    if (line === line.toUpperCase() && isTable(padded)) return tableOf("a table with padded columns", line, padded);
    for (const [delimiter, name] of Object.entries(DELIMITERS)) {
      if (isTable((text) => text.split(delimiter))) return delimited(`a table with ${name}`, line, delimiter);
    }
  }
  return undefined;
};

/** A program may print a small table at the start of a log that is none. */
function areRows(text: string, cells: Cells): boolean {
  const lines = text
    .replace(/"[^"]*(?:"|$)/g, "x")
    .split("\n")
    .filter((line) => line.trim() !== "");
  return lines.filter((line) => cells(line).length > 1).length >= lines.length * 0.7;
}

function isHeader(cells: string[]): boolean {
  const names = cells.map((cell) => cell.replace(/^[\s"#]+|[\s"]+$/g, ""));
  if (!names.every((name) => /^(?:[\p{L}@_][\p{L}\d_ .()[\]/@#%-]{0,60})?$/u.test(name))) return false;
  const has = (kinds: RegExp[]): boolean => names.some((name) => kinds.some((kind) => kind.test(name)));
  const [ownTime = /$^/] = FIELD_NAMES.time;
  const found = [FIELD_NAMES.time, FIELD_NAMES.level, FIELD_NAMES.message].filter(has).length;
  // An export of requests has only a time and a status, under names of its own.
  return found >= 2 || (has([ownTime]) && has([/status/i]));
}

function tableOf(name: string, header: string, cells: Cells): Format {
  return { name, quotesLines: true, rows: (source) => splitByLine(source, new TableSplitter(header, cells)) };
}

function delimited(name: string, header: string, delimiter: string): Format {
  return {
    name,
    quotesLines: true,
    async *rows(source) {
      const { parse } = (await import("papaparse")).default;
      const cells: Cells = (text) => parse<string[]>(text, { delimiter, newline: "\r\n" }).data[0] ?? [];
      yield* splitByLine(source, new TableSplitter(header, cells, delimiter));
    },
  };
}

class TableSplitter implements Splitter {
  readonly rows: Row[] = [];
  #line = 0;
  #columns: string[] | undefined;
  /** The lines of a row whose quoted cell is still open. */
  #open: string[] = [];
  readonly #opensQuote: RegExp | undefined;

  constructor(
    private readonly header: string,
    private readonly cellsOf: Cells,
    private readonly delimiter?: string,
  ) {
    this.#opensQuote = delimiter ? new RegExp(`(?:^|[${delimiter}])"`) : undefined;
  }

  take(text: string): void {
    this.#line++;
    this.#open.push(text);
    const hasOddQuotes = text.split('"').length % 2 === 0;
    const staysOpen = this.#open.length === 1 ? hasOddQuotes && this.#opensQuote?.test(text) : !hasOddQuotes;
    if (!staysOpen) this.#add(this.#line - this.#open.length + 1, this.#open.splice(0).join("\n"));
    else if (this.#open.length > MAX_ROW_LINES) this.#addEachOpenLine();
  }

  end(): void {
    this.#addEachOpenLine();
    this.rows.push({ line: this.#line, text: "" });
  }

  #addEachOpenLine(): void {
    const first = this.#line - this.#open.length + 1;
    for (const [index, text] of this.#open.splice(0).entries()) this.#add(first + index, text);
  }

  #add(line: number, text: string): void {
    const isW3c = W3C_HEADER.test(this.header);
    if (text === this.header || W3C_HEADER.test(text)) {
      this.#columns = this.cellsOf(text).map((name) => name.trim().replace(/^#\s*/, ""));
      return;
    }
    const cells = this.cellsOf(text).map((cell) => cell.trim());
    if (cells.every((cell) => cell === "")) return;
    if (isW3c && text.startsWith("#")) return void this.rows.push({ line, text, isAside: true });
    const columns = this.#columns ?? [];
    const isRow = isW3c ? cells.length === columns.length : columns.length > 0 && !isOtherLine(columns, cells);
    const record = isRow && cells.length > 1 && recordOf(columns, cells, this.delimiter ?? "  ");
    this.rows.push({ line, text: record ? JSON.stringify(record) : text.replaceAll("\n", " | ") });
  }
}

/** Another program's line that happens to hold the delimiter has its words where the time should be. */
function isOtherLine(columns: string[], cells: string[]): boolean {
  const time = cells[columns.findIndex((name) => FIELD_NAMES.time[0]?.test(name))] ?? "";
  return cells.length < columns.length / 2 || time.length > MAX_TIME_CHARS || levelIn(time) !== undefined;
}

function recordOf(columns: string[], cells: string[], delimiter: string): Record<string, string> {
  const record: Record<string, string> = Object.create(null);
  for (const [at, name] of columns.entries())
    if (cells[at] && cells[at] !== "-") record[name && !(name in record) ? name : String(at)] = cells[at];
  // Windows' Event Viewer gives the message no header, and an unquoted message may hold the delimiter.
  const extra = cells.slice(columns.length).filter(Boolean).join(delimiter);
  const last = columns.at(-1) ?? "";
  const endsInMessage = FIELD_NAMES.message.some((kind) => kind.test(last));
  if (extra)
    record[endsInMessage ? last : "message"] = endsInMessage ? `${record[last] ?? ""}${delimiter}${extra}` : extra;
  const date = columns.find((name) => /^(?:date|datum|fecha)$/i.test(name));
  const clock = columns.find((name) => /^(?:time|(?:uhr)?zeit|heure|hora)$/i.test(name));
  if (date && clock) {
    record.timestamp = [record[date], record[clock]].join(" ").trim();
    delete record[date];
    delete record[clock];
  }
  // A column that has another name is still the level, if it holds nothing but a level.
  const level = cells.find((cell) => cell.length > 3 && levelNamed(cell));
  if (level && !columns.some((name) => FIELD_NAMES.level.some((kind) => kind.test(name)))) record.level = level;
  return record;
}
