import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { PREFIXES } from "../../src/apps/triage/parse/prefixes.js";
import { recordOf } from "../../src/apps/triage/parse/record.js";
import { type LogOptions, logSlicer } from "../../src/apps/triage/slicer.js";
import { endLineOf, type Slicing } from "../../src/contract/slice.js";

/** One line as a record, in a log that was written near the start of 2026. */
export const read = (line: string) =>
  recordOf(line, { calendar: { nearMs: Date.UTC(2025, 11, 1), order: "mdy" }, prefixes: PREFIXES });

export function folderOf(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), "porthole-logs-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export function sliceFiles(files: Record<string, string | Buffer>, options: Partial<LogOptions> = {}) {
  return logSlicer({ paths: ["."], cwd: folderOf(files), ...options }).slice({});
}

export const timeAt = (second: number) => new Date(Date.UTC(2026, 0, 31, 9, 0, second)).toISOString();

/** A service's log, one line a second, with `events` at their line numbers. */
export function serviceLog(lines: number, events: Record<number, string> = {}) {
  const lineAt = (line: number) => `${timeAt(line)} ${events[line] ?? `INFO served café order ${line}`}\n`;
  return Array.from({ length: lines }, (_, index) => lineAt(index + 1)).join("");
}

export const windowsOf = ({ slices }: Slicing) => slices.flatMap((slice) => slice.windows);
export const rangesOf = (slicing: Slicing) =>
  windowsOf(slicing).map((window) => [window.start_line, endLineOf(window)]);
export const textOf = (slicing: Slicing) =>
  windowsOf(slicing)
    .map((window) => window.text)
    .join("");

/** A zip whose entries are stored as they are. */
export function zipOf(entries: Record<string, string>) {
  const [bodies, index]: [Buffer[], Buffer[]] = [[], []];
  for (const [name, content] of Object.entries(entries)) {
    const shared = Buffer.alloc(26);
    shared.writeUInt32LE(Buffer.byteLength(content), 14);
    shared.writeUInt32LE(Buffer.byteLength(content), 18);
    shared.writeUInt16LE(name.length, 22);
    const offset = Buffer.alloc(14);
    offset.writeUInt32LE(Buffer.concat(bodies).length, 10);
    index.push(Buffer.from("PK\x01\x02\0\0"), shared, offset, Buffer.from(name));
    bodies.push(Buffer.from("PK\x03\x04"), shared, Buffer.from(name + content));
  }
  const end = Buffer.alloc(18);
  end.writeUInt16LE(Object.keys(entries).length, 6);
  end.writeUInt32LE(Buffer.concat(index).length, 8);
  end.writeUInt32LE(Buffer.concat(bodies).length, 12);
  return Buffer.concat([...bodies, ...index, Buffer.from("PK\x05\x06"), end]);
}
