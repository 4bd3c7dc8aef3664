import type { LineRange, Window } from "../../../contract/slice.js";
import { redact } from "../../../material/redact.js";
import { type LogRecord, recordOf } from "../parse/record.js";
import { visible } from "../parse/terminal.js";
import { bodyOf } from "../parse/trace.js";
import { Numbering } from "../read/numbering.js";
import { fileLine, type OpenLog, visitRaw, visitRecords } from "../read/read.js";
import { shownWithBuried, weightOf } from "../score/buried.js";
import { SIGNAL } from "../score/judge.js";
import { cut, shown } from "./shorten.js";

/** A private key that crosses a window's edge is only known for one by its first or last line. */
const MARGIN_LINES = 120;
const MAX_SOURCE_CHARS = 2000;

/** One record of a window, redacted. */
interface Shown {
  line: number;
  text: string;
  source: string;
  record: LogRecord;
}

/** Reads windows of one log in one pass. The ranges are of records, and the windows are in the file's own lines. */
export async function readWindows(log: OpenLog, ranges: readonly LineRange[], signal?: AbortSignal): Promise<Window[]> {
  const records = await readRecords(log, ranges, signal);
  return ranges.map((range, index) => {
    const start_line = fileLine(log, range.start_line);
    const byLine: Shown[][] = [];
    for (const one of records[index] ?? [])
      byLine[one.line - start_line] = [...(byLine[one.line - start_line] ?? []), one];
    const lines = byLine.map(asOneLine);
    return {
      file: log.source.file,
      start_line,
      text: lines.map(({ text }) => `${text}\n`).join(""),
      source: lines.map(({ source }) => source),
      ...(log.numbering.sharesLines(range) && { records: { first: range.start_line, last: range.end_line } }),
    };
  });
}

/** One record as a worker reads it, redacted, and where it stands. */
export async function quote(
  log: OpenLog,
  number: number,
  signal?: AbortSignal,
): Promise<{ file: string; line: number; text: string }> {
  const [[only] = []] = await readRecords(log, [{ start_line: number, end_line: number }], signal);
  return { file: log.source.file, line: fileLine(log, number), text: only?.text ?? "" };
}

const MAX_RECORDS_IN_WINDOW = 2000;

/** Reads lines of the file, or only those of their records that `range` names. The log must have been read through. */
export async function readLines(log: OpenLog, range: LineRange & Pick<Window, "records">): Promise<Window | undefined> {
  const all = log.numbering.recordsOn(range);
  const { first = 1, last = Infinity } = range.records ?? {};
  let wanted = { start_line: Math.max(all.start_line, first), end_line: Math.min(all.end_line, last) };
  if (log.numbering.sharesLines(wanted) && wanted.end_line - wanted.start_line > MAX_RECORDS_IN_WINDOW) {
    wanted = await aroundHeaviest(log, wanted);
  }
  return (await readWindows(log, [wanted]))[0];
}

async function aroundHeaviest(log: OpenLog, range: LineRange): Promise<LineRange> {
  let best = { number: range.start_line, weight: 0 };
  await visitRecords(log, [range], (number, record) => {
    const weight = weightOf(record);
    if (weight > best.weight) best = { number, weight };
  });
  return {
    start_line: Math.max(range.start_line, best.number - 20),
    end_line: Math.min(range.end_line, best.number + 20),
  };
}

/** Secrets go before lines are cut, since half a secret is not recognised. */
async function readRecords(log: OpenLog, ranges: readonly LineRange[], signal?: AbortSignal): Promise<Shown[][]> {
  const wide = ranges.map(({ start_line, end_line }) => ({
    start_line: Math.max(1, start_line - MARGIN_LINES),
    end_line: end_line + MARGIN_LINES,
  }));
  const raws = new Map<number, string>();
  await visitRaw(log, wide, (number, raw) => raws.set(number, raw), signal);
  // While no line is shared, the numbers of records and of lines are the same.
  const quoted = log.format?.quotesLines && log.numbering.shared.length === 0 ? new Map<number, string>() : raws;
  const asLines = { source: log.source, numbering: new Numbering(), bookmarks: [] };
  if (quoted !== raws) await visitRaw(asLines, wide, (line, raw) => quoted.set(line, raw), signal);

  return ranges.map(({ start_line, end_line }) => {
    const from = Math.max(1, start_line - MARGIN_LINES);
    const numbers: number[] = [];
    for (let number = from; number <= end_line + MARGIN_LINES && raws.has(number); number++) numbers.push(number);
    const records = numbers.map((number) => recordOf(raws.get(number) ?? "", log.dialect));
    const lines = redactBothForms(records, log);
    const own = quoted === raws ? undefined : redactLines(numbers.map((number) => visible(quoted.get(number) ?? "")));
    const isClean = lines.every(({ text }, at) => text === wholeText(records[at]));
    const shownAt = (record: LogRecord, at: number): Shown => {
      const { text = "", source = "" } = lines[at] ?? {};
      const buried = shownWithBuried(record, text);
      // A column's name may be all that shows its value to be a secret, and the line does not have it.
      const quote = buried ?? cut((own && isClean ? own[at] : own ? text : source) ?? "", MAX_SOURCE_CHARS);
      return { record, line: fileLine(log, from + at), text: buried ?? shown({ prefix: "", text }), source: quote };
    };
    const first = start_line - from;
    return records.slice(first, end_line - from + 1).map((record, at) => shownAt(record, first + at));
  });
}

/** Unwrapping can hide a secret from a rule, or show it to one. What either form gives away is taken from both. */
function redactBothForms(records: readonly LogRecord[], { dialect }: OpenLog): { text: string; source: string }[] {
  const seen = records.map(({ raw }) => visible(raw));
  const sources = redactLines(seen);
  const plain = records.map(wholeText);
  const unwrapped = sources.map((source, at) =>
    source === seen[at] ? (plain[at] ?? "") : wholeText(recordOf(source, dialect)),
  );
  const texts = redactLines(unwrapped);
  const alone = unwrapped.every((line, at) => line === plain[at]) ? texts : redactLines(plain);
  return texts.map((text, at) => {
    const safe = text === plain[at] ? (alone[at] ?? "") : text;
    return { text: safe, source: safe === unwrapped[at] ? (sources[at] ?? "") : safe };
  });
}

function wholeText(record: LogRecord | undefined): string {
  return record ? record.prefix + record.text : "";
}

function redactLines(lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : redact(lines.join("\n")).text.split("\n");
}

const CONTEXT_RECORDS = 2;

/** Of the records that share a line, a worker gets the suspect ones, their traces and their neighbours. A report quotes the worst. */
function asOneLine(records: Shown[]): { text: string; source: string } {
  if (records.length === 1 && records[0]) return records[0];
  const weights = records.map(({ record }) => weightOf(record));
  const worst = weights.indexOf(Math.max(...weights));
  const isNearSignal = (at: number): boolean =>
    weights.slice(Math.max(0, at - CONTEXT_RECORDS), at + CONTEXT_RECORDS + 1).some((weight) => weight >= SIGNAL);
  const hasSignal = (weights[worst] ?? 0) >= SIGNAL;
  const numbered = new Map(records.map(({ record }, at) => [at, record]));
  const inTrace = new Set<number>();
  for (const [at, weight] of weights.entries()) {
    const end = weight >= SIGNAL && !inTrace.has(at) ? bodyOf(numbered, at).end : -1;
    for (let next = at; next <= end; next++) inTrace.add(next);
  }
  const kept = records.filter((_, at) => !hasSignal || isNearSignal(at) || inTrace.has(at));
  return { text: cut(kept.map(({ text }) => text).join(" | "), 8000), source: records[worst]?.source ?? "" };
}
