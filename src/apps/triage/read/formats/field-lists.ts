// Records that are written one field a line: the journal's export and verbose forms, and Windows' lists of events.
import { groupBy } from "../../../../contract/groups.js";
import { FIELD_NAMES } from "../../parse/fields.js";
import { type Recogniser, type Row, type Splitter, splitByLine } from "./format.js";

interface Style {
  name: string;
  /** How a file of this style starts. */
  sign: RegExp;
  /** A line that starts a record. Without it, a record starts where the file's first field comes again. */
  opener?: RegExp;
  /** A field's name and value. Any other line goes on with the field before it. */
  field: RegExp;
}

const STYLES: Style[] = [
  { name: "a journal export", sign: /^__(?:CURSOR|REALTIME_TIMESTAMP)=/, field: /^([A-Z_][A-Z\d_]*)(?:=(.*))?$/s },
  {
    name: "a verbose journal",
    sign: /^(?:-- .*\n)?\w{3} [\d-]{10} [\d:.]+ \S+ \[s=/,
    opener: /^\w{3} ([\d-]{10} [\d:.]+ \S+) \[s=/,
    field: /^ {4}([A-Z_][A-Z\d_]*)=(.*)$/s,
  },
  {
    name: "a list of Windows events",
    sign: /^Event\[\d+\]/,
    opener: /^Event\[\d+\]/,
    field: /^ {2}([A-Z][\w ]*): ?(.*)$/s,
  },
  {
    name: "a list of Windows events",
    sign: /^(?=(?:\w+ +: .*\r?\n(?: .*\r?\n)*){0,30}(?:TimeCreated|TimeGenerated|EntryType|LevelDisplayName) +: )/,
    field: /^(\w+) +: ?(.*)$/s,
  },
];

export const fieldLists: Recogniser = (head) => {
  const style = STYLES.find(({ sign }) => sign.test(head.trimStart()));
  return (
    style && { name: style.name, quotesLines: true, rows: (source) => splitByLine(source, new FieldSplitter(style)) }
  );
};

interface Field {
  name: string;
  value: string;
  line: number;
}

const MAX_FIELDS = 200;
const MAX_VALUE_CHARS = 100_000;
/** The journal writes a value with control characters on a line of its own, after its length in eight bytes. */
const BINARY_LENGTH = /^[^\0]{0,2}\0{6,7}/;

class FieldSplitter implements Splitter {
  readonly rows: Row[] = [];
  #line = 0;
  #firstName: string | undefined;
  #fields: Field[] = [];

  constructor(private readonly style: Style) {}

  take(text: string): void {
    const line = ++this.#line;
    const opener = this.style.opener?.exec(text);
    const [, name, value = ""] = this.style.field.exec(text) ?? [];
    this.#firstName ??= name;
    if (opener || (!this.style.opener && name && name === this.#firstName)) this.#close();
    const last = this.#fields.at(-1);
    if (opener) this.#fields.push({ name: "timestamp", value: opener[1] ?? "", line });
    else if (name) this.#fields.push({ name, value, line });
    else if (text.trim() !== "") this.#goOn(last, text);
    if (this.#fields.length > MAX_FIELDS) this.#close();
  }

  /** A line that would be lost in a field that nobody reads, or in one that is full, is read by itself. */
  #goOn(last: Field | undefined, text: string): void {
    const belongs = last && (last.value === "" || isMessage(last) || /^\s/.test(text));
    if (belongs && last.value.length < MAX_VALUE_CHARS) {
      if (last.value === "") last.line = this.#line;
      last.value += (last.value ? "\n" : "") + text.replace(BINARY_LENGTH, "");
    } else {
      this.#close();
      this.rows.push({ line: this.#line, text, isAside: true });
    }
  }

  end(): void {
    this.#close();
    this.rows.push({ line: this.#line, text: "" });
  }

  #close(): void {
    const fields = this.#fields.splice(0);
    const cited = fields.find(isMessage) ?? fields[0];
    // The journal lets a field repeat, and each value may be the one that tells of a failure.
    const byName = [...groupBy(fields, ({ name }) => name)];
    const record = Object.fromEntries(byName.map(([name, all]) => [name, all.map(({ value }) => value).join("\n")]));
    if (cited) this.rows.push({ line: cited.line, text: JSON.stringify(record) });
  }
}

function isMessage({ name }: Field): boolean {
  return FIELD_NAMES.message.some((kind) => kind.test(name));
}
