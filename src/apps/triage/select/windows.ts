import type { ScoredLog } from "./line-scores.js";
import { bodyAt } from "./survey.js";

export interface Choice {
  scored: ScoredLog;
  start: number;
  end: number;
}

export interface Budget {
  lines: number;
  slices: number;
  windowChars: number;
}

interface Move extends Choice {
  /** Score for each line spent. */
  gain: number;
}

const MAX_STRIDE = 12;
const CORE_BODY_LINES = 12;
/** A window costs a model call. The cost is in lines, which a new window's gain is spread over too. */
const WINDOW_COST_LINES = 2;
/** Shares of the best gain, below which a window is not opened, and lines are not added. */
const OPEN_FLOOR = 0.1;
const GROW_FLOOR = 0.02;

/**
 * Opens windows at the `required` lines, and then spends the budget greedily: each move opens a window at a seed, or
 * widens one, whichever gains most for each line.
 */
export function pickWindows(
  scoredLogs: readonly ScoredLog[],
  budget: Budget,
  required: readonly { scored: ScoredLog; line: number }[],
): Choice[] {
  let picks: Choice[] = [];
  let best = 0;
  let left = budget.lines;
  for (const { scored, line } of required) {
    const isCovered = picks.some((pick) => pick.scored === scored && Math.abs(line - pick.end) <= MAX_STRIDE);
    if (isCovered || left <= 0 || picks.length >= budget.slices) continue;
    const [opening] = movesIn({ ...scored, seeds: [line] }, [], left, budget.windowChars);
    if (!opening || picks.some((pick) => pick.scored === scored && opening.start <= pick.end)) continue;
    picks.push({ scored, start: opening.start, end: opening.end });
    left -= opening.end - opening.start + 1;
    best = Math.max(best, opening.gain);
  }
  while (left > 0) {
    let chosen: { move: Move; joins: Choice[] } | undefined;
    for (const scored of scoredLogs) {
      const own = picks.filter((pick) => pick.scored === scored);
      for (const move of movesIn(scored, own, left, budget.windowChars)) {
        if (move.gain <= (chosen?.move.gain ?? best * GROW_FLOOR)) continue;
        if (move.start < move.end && charsOf(scored, move.start, move.end) > budget.windowChars) continue;
        const joins = joinable(move, own, budget.windowChars);
        if (joins.length === 0) {
          const size = move.end - move.start + 1;
          const continues = !scored.build && !scored.seeds.some((seed) => seed >= move.start && seed <= move.end);
          move.gain *= size / (size + WINDOW_COST_LINES);
          const floor = best * (budget.lines === Infinity || !scored.build ? OPEN_FLOOR : GROW_FLOOR);
          if (continues || picks.length >= budget.slices || move.gain <= Math.max(floor, chosen?.move.gain ?? 0))
            continue;
        }
        chosen = { move, joins };
      }
    }
    if (!chosen) break;
    const { move, joins } = chosen;
    const parts = [move, ...joins];
    const start = Math.min(...parts.map((part) => part.start));
    const end = Math.max(...parts.map((part) => part.end));
    picks = [...picks.filter((pick) => !joins.includes(pick)), { scored: move.scored, start, end }];
    left -= move.end - move.start + 1;
    best = Math.max(best, move.gain);
  }
  return picks;
}

function* movesIn(scored: ScoredLog, own: readonly Choice[], left: number, windowChars: number): Generator<Move> {
  const isFree = (line: number): boolean =>
    scored.lines.has(line) && !own.some((pick) => line >= pick.start && line <= pick.end);
  const move = (start: number, end: number): Move => {
    let sum = 0;
    for (let line = start; line <= end; line++) sum += scored.scores.get(line) ?? 0;
    return { scored, start, end, gain: sum / (end - start + 1) };
  };
  for (const pick of own) {
    const stride = Math.min(MAX_STRIDE, left);
    for (let size = 1; size <= stride && isFree(pick.end + size); size++) yield move(pick.end + 1, pick.end + size);
    for (let size = 1; size <= stride && isFree(pick.start - size); size++)
      yield move(pick.start - size, pick.start - 1);
  }
  for (const seed of scored.seeds.filter(isFree)) {
    const fits = (start: number, end: number): boolean =>
      end - start < left && isFree(start === seed ? end : start) && charsOf(scored, start, end) <= windowChars;
    const last = Math.min(bodyAt(scored.lines, seed).end, seed + CORE_BODY_LINES) + 1;
    let [start, end] = [seed, seed];
    while (end < last && fits(start, end + 1)) end++;
    while (start > seed - 2 && fits(start - 1, end)) start--;
    yield move(start, end);
  }
}

/** The windows beside a move that can take it in without growing too large. */
function joinable(move: Move, own: readonly Choice[], windowChars: number): Choice[] {
  const beside = own.filter((pick) => pick.end + 1 === move.start || pick.start - 1 === move.end);
  const fit = (picks: Choice[]): boolean =>
    [move, ...picks].reduce((sum, part) => sum + charsOf(move.scored, part.start, part.end), 0) <= windowChars;
  return [beside, ...beside.map((pick) => [pick])].find(fit) ?? [];
}

function charsOf({ lines }: ScoredLog, start: number, end: number): number {
  let chars = 0;
  for (let line = start; line <= end; line++) chars += lines.get(line)?.chars ?? 0;
  return chars;
}
