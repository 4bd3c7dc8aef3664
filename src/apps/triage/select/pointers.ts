// The lines of a window that a worker is pointed at.
import type { Window } from "../../../contract/slice.js";
import { iso } from "../parse/time.js";
import { fileLine } from "../read/read.js";
import { SIGNAL } from "../score/judge.js";
import type { Choice } from "./windows.js";

const MAX_SUSPECTS = 3;
/** A line with no failure wording counts if its odds are this share of the best line's. */
const NOTABLE = 0.3;

/** Best first, and the best line of each kind before any repeat. */
export function pointersOf(choice: Choice): Pick<Window, "suspects" | "signals" | "times"> {
  const ranked = signalsIn(choice);
  const distinct = ranked.filter((signal) => signal === ranked.find(({ template }) => template === signal.template));
  const linesOf = (signals: typeof ranked): number[] => [...new Set(signals.map(({ line }) => line))];
  // Where records share a line, the time of the best one stands.
  const times = ranked.toReversed().flatMap(({ line, timeMs }) => (timeMs === undefined ? [] : [[line, iso(timeMs)]]));
  return {
    suspects: linesOf(distinct).slice(0, MAX_SUSPECTS),
    signals: linesOf([...distinct, ...ranked]),
    ...(times.length > 0 && { times: Object.fromEntries(times) }),
  };
}

/** A CI system's word on a step names no cause, so it counts only where nothing says much more. */
function signalsIn({ scored: { log, lines, causes }, start, end }: Choice) {
  const verdicts = new Set(log.marks.filter(({ kind }) => kind === "failed").map(({ line }) => line));
  const held = [...lines]
    .filter(([number]) => number >= start && number <= end)
    .map(([number, surveyed]) => ({ ...surveyed, number, line: fileLine(log, number), odds: causes.get(number) ?? 0 }))
    .sort((a, b) => b.odds - a.odds);
  const best = held[0]?.odds ?? 0;
  return held.filter(
    ({ number, weight, odds }) => (odds > 0 && odds >= best * NOTABLE) || (weight >= SIGNAL && !verdicts.has(number)),
  );
}
