// One record of XML, parsed, and the rows that it gives.
import type { SaxesParser } from "saxes";
import { CAPTURED } from "../../parse/record.js";
import { MAX_RECORD_DEPTH } from "../limits.js";
import type { Row } from "./format.js";
import { textRows } from "./text.js";

const FAILURE_ELEMENT = /^(?:failure|error)$/;

/** An element with all that it holds. */
export interface Element {
  name: string;
  attributes: Record<string, string>;
  text: string;
  line: number;
  children: Element[];
  /** Of a record: the parser came to its end, and so nothing of it is missing here. */
  isSound?: boolean;
}

/** The element that `source` starts with, on `line`, as far as it goes. */
export function elementIn(Parser: typeof SaxesParser, source: string, line: number): Element | undefined {
  const parser = new Parser({ fragment: true });
  const open: Element[] = [];
  let record: Element | undefined;
  let isDamaged = false;
  const addText = (text: string): void => {
    const element = open.at(-1);
    if (element) element.text += text;
    else isDamaged ||= /\S/.test(text);
  };
  // Reports often hold characters that XML forbids, and the parser goes on after each.
  parser.on("error", ({ message }) => {
    isDamaged ||= !/(?:disallowed character|character entity)\.$/.test(message);
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("comment", addText);
  parser.on("opentag", ({ name, attributes }) => {
    const element = {
      name,
      attributes: attributes as Element["attributes"],
      text: "",
      line: line + parser.line - 1,
      children: [],
    };
    if (open.length < MAX_RECORD_DEPTH) open.at(-1)?.children.push(element);
    else isDamaged = true;
    open.push(element);
    record ??= element;
  });
  parser.on("closetag", () => open.pop());
  parser.write(source);
  if (record) record.isSound = open.length === 0 && !isDamaged;
  // The parser gives a text only when it ends.
  if (open.length > 0) parser.write(source.lastIndexOf("<![CDATA[") > source.lastIndexOf("]]>") ? "]]>" : "<");
  return record;
}

/** What a test printed. */
export function captured(line: number, text: string): Row {
  return { line, text: `${CAPTURED}${JSON.stringify(text)}}`, isAside: true };
}

/** How the row of a failed test starts. */
export const FAILURE = '{"level":"error","message":';

/** For a record of which not even the first tag is whole. */
export function rowsOfTornTag(name: string, line: number): Row[] {
  return FAILURE_ELEMENT.test(name) ? [{ line, text: `${FAILURE}"A test failed"}` }] : [];
}

/** The test's outcome, and what it printed. */
export function testRows(test: Element): Row[] {
  const failure = [test, ...test.children].find((element) => FAILURE_ELEMENT.test(element.name));
  const outputOf = (element: Element): Row[] => [
    ...(element === failure || !/\S/.test(element.text) ? [] : textRows(element.text, element.line).rows),
    ...element.children.flatMap(outputOf),
  ];
  const output = test.isSound ? outputOf(test).map(({ line, text }) => captured(line, text)) : [];
  return [outcomeRow(test, failure), ...output].sort((a, b) => a.line - b.line);
}

function outcomeRow(test: Element, failure: Element | undefined): Row {
  const name = [test.attributes.classname, test.attributes.name].filter(Boolean).join(".");
  if (!failure) {
    const skipped = test.children.some((child) => child.name === "skipped");
    return { line: test.line, text: `${skipped ? "SKIPPED" : "PASSED"} ${name.replaceAll("\n", " ")}` };
  }
  const { message = "", type = "" } = failure.attributes;
  const detail = failure.text.trim();
  const said = [detail.includes(type) ? "" : type, detail.startsWith(message) ? "" : message, detail].filter(Boolean);
  const text = JSON.stringify(`${name} failed: ${said.join("\n")}`);
  return { line: failure.line, text: `${FAILURE}${text}}` };
}

export function eventRows(event: Element): Row[] {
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
  return [{ line: (message ?? event).line, text: JSON.stringify(record) }];
}
