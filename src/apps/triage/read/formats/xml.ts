// Test reports in JUnit's XML, and events in the XML of Windows, java.util.logging and Log4j.
import type { SaxesParser } from "saxes";
import { MAX_RECORD_BYTES } from "../limits.js";
import { type Recogniser, type Row, type Splitter, splitByPiece } from "./format.js";
import { lineBreaksIn, textRows } from "./text.js";
import { captured, type Element, elementIn, eventRows, FAILURE, rowsOfTornTag, testRows } from "./xml-records.js";

interface Kind {
  name: string;
  sign: RegExp;
  /** The names of the elements that are records, and of those that only hold them. */
  records: string;
  envelope: string;
  rowsOf(record: Element): Row[];
}

const KINDS: Kind[] = [
  {
    name: "JUnit XML",
    sign: /<testsuites?[\s>]/,
    records: "testcase|failure|error",
    envelope: "testsuites?|propert(?:y|ies)|system-(?:out|err)",
    rowsOf: testRows,
  },
  {
    name: "events in XML",
    sign: /<(?:Event|record|log4j:event)[\s>]/,
    records: "Event|record|log4j:event",
    envelope: "Events|log|log4j:eventSet",
    rowsOf: eventRows,
  },
];

export const xml: Recogniser = (head) => {
  const kind = /^\s*<[?!a-z]/i.test(head) ? KINDS.find(({ sign }) => sign.test(head.slice(0, 1000))) : undefined;
  if (!kind) return undefined;
  return {
    name: kind.name,
    async *rows(source) {
      const { SaxesParser } = (await import("saxes")).default;
      yield* splitByPiece(source, new XmlSplitter(SaxesParser, kind));
    },
  };
};

const MAX_TAG_CHARS = MAX_RECORD_BYTES;
/** Enough to hold the start of any tag that is looked for. */
const HELD_BACK_CHARS = 20;
const REST_OF_TAG = /[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*){0,200}>/y;
const END_OF_OUTPUT = /<(\/)(system-(?:out|err))(?=[\s>])/g;

/**
 * Finds the records by their tags, and parses each on its own. A parser that was given the file would hold a long text
 * whole, and would take a `<` in a plain line for a tag. No element stays open here, so depth and size cost no memory.
 */
class XmlSplitter implements Splitter {
  readonly rows: Row[] = [];
  readonly #tags: RegExp;
  readonly #isRecord: RegExp;
  /** What has not been made into rows yet, and the line that it starts on. */
  #text = "";
  #line = 1;
  #endsLine = false;
  #isInOutput = false;
  readonly #suites = { open: 0, saidToFail: false, failed: false };

  constructor(
    private readonly Parser: typeof SaxesParser,
    private readonly kind: Kind,
  ) {
    this.#tags = new RegExp(String.raw`<(/?)(${kind.records}|${kind.envelope}|\?xml|!DOCTYPE)(?=[\s/>])`, "g");
    this.#isRecord = new RegExp(`^(?:${kind.records})$`);
  }

  take(piece: string): void {
    // The parser would count a bare CR as a line.
    this.#text += piece.replaceAll("\r", "");
    if (piece !== "") this.#endsLine = piece.endsWith("\n");
    while (this.#step(false));
  }

  end(): void {
    while (this.#step(true));
    const line = this.#line - Number(this.#endsLine);
    const isCutShort = this.#suites.open > 0;
    if (isCutShort) this.#closeReport(line);
    this.rows.push({ line, text: "", ...(isCutShort && { missed: "the report is cut short here" }) });
  }

  /** Takes the text up to the next tag, and that tag or its record. Says whether it could. */
  #step(isLast: boolean): boolean {
    const tags = this.#isInOutput ? END_OF_OUTPUT : this.#tags;
    tags.lastIndex = 0;
    const found = tags.exec(this.#text);
    if (!found) {
      this.#takeText(isLast ? this.#text.length : Math.max(0, this.#text.length - HELD_BACK_CHARS), isLast);
      return false;
    }
    this.#takeText(found.index);
    const [opening, slash, name = ""] = found;
    REST_OF_TAG.lastIndex = opening.length;
    const tagEnd = REST_OF_TAG.test(this.#text) ? REST_OF_TAG.lastIndex : undefined;
    const isEmpty = tagEnd !== undefined && this.#text[tagEnd - 2] === "/";
    const isRecord = !slash && this.#isRecord.test(name);
    const end = isRecord && !isEmpty ? this.#endOfRecord(name) : tagEnd;
    const isWhole = end !== undefined && end <= MAX_TAG_CHARS;
    if (!isWhole && !isLast && this.#text.length <= MAX_TAG_CHARS) return false;

    if (isRecord) this.#takeRecord(name, isWhole ? end : undefined, tagEnd);
    else this.#takeEnvelope(name, slash ? -Number(isWhole) : Number(!isEmpty), isWhole ? end : opening.length);
    return true;
  }

  /** At its closing tag, or where the next of its name starts if it has none. */
  #endOfRecord(name: string): number | undefined {
    const ends = new RegExp(String.raw`</${name}\s*>|(?=<${name}[\s/>])`, "g");
    ends.lastIndex = 1;
    return ends.test(this.#text) ? ends.lastIndex : undefined;
  }

  /** One that is damaged, cut short or too long gives a row from its start. Its inside is then read as it comes. */
  #takeRecord(name: string, end: number | undefined, tagEnd: number | undefined): void {
    const source = this.#text.slice(0, end ?? MAX_TAG_CHARS);
    const record = elementIn(this.Parser, source, this.#line);
    const rows = record ? this.kind.rowsOf(record) : rowsOfTornTag(name, this.#line);
    const lastLine = this.#line + (record?.isSound ? lineBreaksIn(source) : 0);
    for (const row of rows) {
      this.#suites.failed ||= row.text.startsWith(FAILURE);
      this.rows.push({ ...row, line: Math.min(row.line, lastLine) });
    }
    this.#skip((record?.isSound ? end : record && tagEnd) ?? 1);
  }

  #takeEnvelope(name: string, deeper: number, end: number): void {
    if (name.startsWith("system-")) this.#isInOutput = deeper > 0;
    if (name.startsWith("testsuite")) {
      this.#suites.saidToFail ||= /\s(?:failures|errors)\s*=\s*["']0*[1-9]/.test(this.#text.slice(0, end));
      this.#suites.open = Math.max(0, this.#suites.open + deeper);
      if (this.#suites.open === 0) this.#closeReport(this.#line);
    }
    this.#skip(end);
  }

  #closeReport(line: number): void {
    const text = "ERROR: the report counts failed tests, and lists none of them";
    if (this.#suites.saidToFail && !this.#suites.failed) this.rows.push({ line, text, isAside: true });
    Object.assign(this.#suites, { saidToFail: false, failed: false });
  }

  #takeText(end: number, ends = true): void {
    const text = this.#text.slice(0, end);
    const { rows, rest } = /\S/.test(text) ? textRows(text, this.#line, ends) : { rows: [], rest: "" };
    for (const { line, text } of rows) {
      const bare = text.replace(/<!\[CDATA\[|\]\]>/g, "");
      if (bare.trim()) this.rows.push(this.#isInOutput ? captured(line, bare) : { line, text: bare, isAside: true });
    }
    this.#skip(end - rest.length);
  }

  #skip(chars: number): void {
    this.#line += lineBreaksIn(this.#text.slice(0, chars));
    this.#text = this.#text.slice(chars);
  }
}
