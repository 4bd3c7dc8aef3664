// The rules in wording/, as the patterns that judge a line.
// Lines are cut to 600 characters before they get here, which bounds the cost of every pattern.
import {
  BARE_ERRORS,
  CRASHES,
  DIAGNOSTICS,
  FAILURES,
  HINTS,
  LINT_FINDINGS,
  SERVER_ERRORS,
  TALLIES,
  UNEASY_WORDS,
} from "./wording/failures.js";
import {
  BOILERPLATE_LINES,
  FRAMES,
  HARMLESS_LINES,
  LOOK_ALIKE_PARTS,
  ORDERLY_LINES,
  ROUTINE_WARNINGS,
} from "./wording/harmless.js";
import { anyOf, type SignalRule } from "./wording/rule.js";

export const HARMLESS: RegExp = anyOf(HARMLESS_LINES);
export const LOOK_ALIKES: RegExp = anyOf(LOOK_ALIKE_PARTS, "gi");
export const BOILERPLATE: RegExp = anyOf(BOILERPLATE_LINES);
export const ROUTINE_WARNING: RegExp = anyOf(ROUTINE_WARNINGS, "i");
export const FRAME: RegExp = anyOf(FRAMES);
export const ORDERLY: RegExp = anyOf(ORDERLY_LINES, "i");
export const UNEASE: RegExp = anyOf([...UNEASY_WORDS, ...HINTS], "i");
export const LINT_FINDING: RegExp = anyOf(LINT_FINDINGS);
export const CRASH: RegExp = anyOf(CRASHES);
export const SERVER_ERROR: RegExp = anyOf(SERVER_ERRORS, "i");

/** Weights from 0 to 1, heaviest first. */
export const WORDING: readonly (readonly [RegExp, number])[] = [
  [CRASH, 1],
  [anyOf(DIAGNOSTICS), 0.9],
  [anyOf(TALLIES, "i"), 0.8],
  [anyOf(BARE_ERRORS), 0.6],
  [anyOf(FAILURES, "i"), 0.55],
  [anyOf(HINTS, "i"), 0.18],
];

export const SIGNAL_RULES: readonly SignalRule[] = [
  CRASHES,
  DIAGNOSTICS,
  LINT_FINDINGS,
  TALLIES,
  BARE_ERRORS,
  SERVER_ERRORS,
  FAILURES,
].flat();
