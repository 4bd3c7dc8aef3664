import type { Level } from "../parse/level.js";
import { CAPTURED, type LogRecord } from "../parse/record.js";
import { isRed } from "../parse/terminal.js";
import { toCauses } from "../select/shorten.js";
import {
  BOILERPLATE,
  CRASH,
  FRAME,
  HARMLESS,
  LINT_FINDING,
  LOOK_ALIKES,
  ROUTINE_WARNING,
  SERVER_ERROR,
  WORDING,
} from "./wording.js";

/** A line of this weight is reason enough for a slice. */
export const SIGNAL = 0.2;
/** A line of this weight leaves no doubt that something went wrong. */
export const CERTAIN = 0.8;

const LEVEL_WEIGHTS: Record<Level, number> = { info: 0, warning: 0.25, error: 0.85, fatal: 1 };
/** GitHub Actions shows a step's script in this colour before it runs it. */
const ECHOED_SCRIPT = "Z \x1b[36;1m";

/** It bounds the cost of every pattern. */
export const MAX_JUDGED_CHARS = 600;
/** Tests that pass print errors too, so what a test printed is worth a look, and only a crash there is a cause. */
const CAPTURED_WEIGHTS = { crash: 0.6, other: 0.3 };

/** How strongly a record's start and causes say that something went wrong: from 0 to 1. */
export function weightAlone(record: LogRecord): number {
  const weight = weightAsWritten(record);
  if (!record.raw.startsWith(CAPTURED)) return weight;
  return Math.min(weight, weight === 1 ? CAPTURED_WEIGHTS.crash : CAPTURED_WEIGHTS.other);
}

function weightAsWritten(record: LogRecord): number {
  const text = toCauses(record.text, MAX_JUDGED_CHARS);
  const declared = record.level ? LEVEL_WEIGHTS[record.level] : 0;
  if (text === "" || record.raw.startsWith(ECHOED_SCRIPT, 27) || HARMLESS.test(text)) return 0;
  if (BOILERPLATE.test(text)) return 0.15;
  if (declared < CERTAIN && FRAME.test(text)) return 0;
  if (declared >= CERTAIN && record.stamped) return CRASH.test(text) ? 1 : declared;
  const said = text.replace(LOOK_ALIKES, "_");
  const worded = LINT_FINDING.test(text) ? 0.9 : (WORDING.find(([pattern]) => pattern.test(said))?.[1] ?? 0);
  if (declared >= CERTAIN) return Math.max(worded, CERTAIN);
  const served = SERVER_ERROR.test(text) ? 0.7 : 0;
  if (record.level === "info") return Math.max(served, worded * (record.stamped ? doubt(worded) : 0.6));
  if (ROUTINE_WARNING.test(text) && !record.stamped) return Math.max(0.1, worded * 0.3);
  if (record.level === "warning") return Math.max(served, declared + worded * 0.3);
  return Math.max(served, worded, isRed(record.raw) ? 0.19 : 0);
}

/** A service that calls its own line information is believed, unless the line tells of a crash or an exception. */
function doubt(worded: number): number {
  return worded >= 0.9 ? 0.3 : 0.2;
}
