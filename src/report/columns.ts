import { printable } from "../contract/text.js";

/** Lines up rows of cells for a terminal. */
export function columns(rows: readonly string[][]): string[] {
  const clean = rows.map((row) => row.map(printable));
  const widths = (clean[0] ?? []).map((_, at) => clean.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  return clean.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
