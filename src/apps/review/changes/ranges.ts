import type { LineRange } from "../../../contract/slice.js";

const CONTEXT_LINES = 20;
/** Of a window that is one of several, the part for lines under review. The rest overlaps its neighbours. */
const CORE_SHARE = 0.8;
/** A line costs its number too, so a window holds only so many short ones. */
const MIN_LINE_CHARS = 12;

interface Cover {
  /** Each wanted line is in one `core`, and `shown` adds context to it. */
  ranges: { core: LineRange; shown: LineRange }[];
  /** Wanted lines that no window can hold. A line is never cut, since the flaw may be at its end. */
  tooLong: number[];
}

/** Covers the `wanted` lines, which are in order. Only a window of a single line goes over `windowChars`, up to twice. */
export function cover(lines: string[], wanted: number[], windowChars: number): Cover {
  const sums = [0];
  for (const line of lines) sums.push((sums.at(-1) ?? 0) + Math.max(line.length, MIN_LINE_CHARS));
  const chars = (first: number, last: number) => (sums[last] ?? Infinity) - (sums[first - 1] ?? -Infinity);
  const isTooLong = (line: number) => chars(line, line) > 2 * windowChars;

  function widen(core: LineRange): LineRange {
    let { start_line, end_line } = core;
    for (let step = 0; step < CONTEXT_LINES; step++) {
      if (chars(start_line - 1, end_line) <= windowChars) start_line--;
      if (chars(start_line, end_line + 1) <= windowChars) end_line++;
    }
    return { start_line, end_line };
  }

  const showable = wanted.filter((line) => !isTooLong(line));
  const hunks = runsOf(showable, (run, line) => line - run.last <= 2 * CONTEXT_LINES);
  const cores = hunks.flatMap((hunk) =>
    chars(hunk.first, hunk.last) <= windowChars
      ? [hunk]
      : runsOf(hunk.lines, (run, line) => chars(run.first, line) <= CORE_SHARE * windowChars),
  );
  const ranges = cores.map(({ first, last }) => {
    const core = { start_line: first, end_line: last };
    return { core, shown: widen(core) };
  });
  return { ranges, tooLong: wanted.filter(isTooLong) };
}

interface Run {
  first: number;
  last: number;
  lines: number[];
}

function runsOf(lines: number[], belongs: (run: Run, line: number) => boolean): Run[] {
  const runs: Run[] = [];
  for (const line of lines) {
    const run = runs.at(-1);
    if (run && belongs(run, line)) {
      run.last = line;
      run.lines.push(line);
    } else runs.push({ first: line, last: line, lines: [line] });
  }
  return runs;
}
