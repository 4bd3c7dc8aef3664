import type { Window } from "../contract/slice.js";
import { withinTime } from "../host/time-limit.js";

const MS_PER_WINDOW = 10;
const CHARS_PER_MS = 20_000;
/** Shared by all windows. It covers a busy machine, and many slow windows cannot multiply it. */
const RESERVE_MS = 1000;

/**
 * Tests windows against a worker's `match.text`. A window on which the pattern takes too long counts as a match,
 * so that no text can slip past its worker by being slow. Each window is tested once, so the answer never changes.
 */
export function textMatcher(source: string): (window: Window) => boolean {
  const pattern = new RegExp(source, "im");
  const known = new WeakMap<Window, boolean>();
  let reserveMs = RESERVE_MS;

  function test(text: string): boolean {
    const ownMs = MS_PER_WINDOW + text.length / CHARS_PER_MS;
    const started = performance.now();
    try {
      return withinTime(ownMs + reserveMs, () => pattern.test(text))?.value ?? true;
    } catch (error) {
      // Backtracking can also overflow the stack.
      if (error instanceof RangeError) return true;
      throw error;
    } finally {
      reserveMs = Math.max(0, reserveMs - Math.max(0, performance.now() - started - ownMs));
    }
  }

  return (window) => {
    const matches = known.get(window) ?? test(window.text);
    known.set(window, matches);
    return matches;
  };
}
