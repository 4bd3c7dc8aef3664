import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const scratch = mkdtempSync(join(tmpdir(), "porthole-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** For the programs that are timed. Extra certificates would triple the time that each Node takes to start. */
export const PLAIN_ENV: NodeJS.ProcessEnv = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, PORTHOLE_OFFLINE: "1" };

export function scratchFolder(): string {
  return mkdtempSync(`${scratch}/`);
}

export function share<T>(items: readonly T[], holds: (item: T) => unknown): string {
  return `${items.filter(holds).length} of ${items.length}`;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function printTable(header: string[], rows: (string | number)[][]): void {
  for (const row of [header, header.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}
