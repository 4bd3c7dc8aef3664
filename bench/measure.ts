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

/** The median ratio of two programs' times. Both must print the same. A first turn warms the caches, and does not count. */
export async function inTurns(count: number, ...sides: (() => Promise<{ stdout: string }>)[]): Promise<string> {
  const turns: number[][] = [];
  const printed = new Set<string>();
  for (let turn = 0; turn <= count; turn++) {
    const times: number[] = [];
    for (const side of sides) {
      const started = performance.now();
      printed.add((await side()).stdout);
      times.push(performance.now() - started);
    }
    if (turn > 0) turns.push(times);
  }
  if (printed.size !== 1) throw new Error(`The two sides printed different things: ${[...printed]}`);
  const ratio = median(turns.map(([ours = 0, theirs = 0]) => ours / theirs));
  const [ours, theirs] = sides.map((_, side) => Math.round(median(turns.map((times) => times[side] ?? 0))));
  return `${ratio.toFixed(2)} (${ours} ms and ${theirs} ms)`;
}
