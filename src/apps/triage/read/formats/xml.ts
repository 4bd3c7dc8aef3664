// Test reports in JUnit's XML, and events in the XML of Windows, java.util.logging and Log4j.
import type { SaxesParser } from "saxes";
import { type Recogniser, type Row, type Splitter, splitText } from "./format.js";

/** An element with all that it holds. */
interface Element {
  name: string;
  attributes: Record<string, string>;
  text: string;
  line: number;
  children: Element[];
}

interface Kind {
  name: string;
  sign: RegExp;
  /** The elements that are records. */
  element: RegExp;
  rowOf(element: Element): Row;
}

const KINDS: Kind[] = [
  { name: "JUnit XML", sign: /<testsuites?[\s>]/, element: /^(?:testcase|failure|error)$/, rowOf: testRow },
  {
    name: "events in XML",
    sign: /<(?:Event|record|log4j:event)[\s>]/,
    element: /^(?:Event|record|log4j:event)$/,
    rowOf: eventRow,
  },
];

export const xml: Recogniser = (head) => {
  const kind = /^\s*<[?!a-z]/i.test(head) ? KINDS.find(({ sign }) => sign.test(head.slice(0, 1000))) : undefined;
  if (!kind) return undefined;
  return {
    name: kind.name,
    async *rows(source) {
      const { SaxesParser } = (await import("saxes")).default;
      yield* splitText(source, new XmlSplitter(new SaxesParser({ fragment: true }), kind));
    },
  };
};

const MAX_TEXT_CHARS = 50_000;

class XmlSplitter implements Splitter {
  readonly rows: Row[] = [];
  /** The record that is being read, and the elements inside it that are open. */
  readonly #open: Element[] = [];
  #line = 1;

  constructor(
    private readonly parser: SaxesParser,
    private readonly kind: Kind,
  ) {
    const addText = (text: string): void => {
      const element = this.#open.at(-1);
      if (element && element.text.length < MAX_TEXT_CHARS) element.text += text.slice(0, MAX_TEXT_CHARS);
    };
    // Reports often hold characters that XML forbids, and the parser goes on after each.
    parser.on("error", () => {});
    parser.on("text", addText);
    parser.on("cdata", addText);
    parser.on("opentag", ({ name, attributes }) => {
      this.#line = parser.line;
      if (this.#open.length === 0 && !kind.element.test(name)) return;
      const element = {
        name,
        attributes: attributes as Record<string, string>,
        text: "",
        line: parser.line,
        children: [],
      };
      this.#open.at(-1)?.children.push(element);
      this.#open.push(element);
    });
    parser.on("closetag", () => {
      this.#line = parser.line;
      const element = this.#open.pop();
      if (element && this.#open.length === 0) this.rows.push(kind.rowOf(element));
    });
  }

  take(piece: string): void {
    // The parser would count a bare CR as a line.
    this.parser.write(piece.replaceAll("\r", ""));
  }

  end(): void {
    const [unfinished] = this.#open;
    if (unfinished) this.rows.push(this.kind.rowOf(unfinished));
    this.rows.push({ line: this.#line, text: "" });
  }
}

function testRow(test: Element): Row {
  const name = [test.attributes.classname, test.attributes.name].filter(Boolean).join(".");
  const failure = [test, ...test.children].find((element) => /^(?:failure|error)$/.test(element.name));
  if (!failure) {
    const skipped = test.children.some((child) => child.name === "skipped");
    return { line: test.line, text: `${skipped ? "SKIPPED" : "PASSED"} ${name.replaceAll("\n", " ")}` };
  }
  const { message = "", type = "" } = failure.attributes;
  const detail = failure.text.trim();
  const said = [detail.includes(type) ? "" : type, detail.startsWith(message) ? "" : message, detail].filter(Boolean);
  return {
    line: failure.line,
    text: JSON.stringify({ level: "error", message: `${name} failed: ${said.join("\n")}` }),
  };
}

function eventRow(event: Element): Row {
  const record: Record<string, string> = Object.create(null);
  const add = ({ name, attributes, text, children }: Element): void => {
    const label = (name === "Data" && attributes.Name) || name.replace(/^log4j:/, "");
    for (const [key, value] of Object.entries(attributes)) {
      if (!/^(?:xmlns|Guid|Culture)/.test(key) && name !== "Data")
        record[name === event.name ? key : `${label}.${key}`] = value;
    }
    // The words of a rendered level say the same as its number, but in the machine's language.
    if (text.trim() && !(label === "Level" && record.Level))
      record[label] = [record[label], text.trim()].filter(Boolean).join("\n");
    children.forEach(add);
  };
  add(event);
  const message = [event, ...event.children]
    .flatMap(({ children }) => children)
    .find(({ name }) => /message$/i.test(name));
  return { line: (message ?? event).line, text: JSON.stringify(record) };
}
