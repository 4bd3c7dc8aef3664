// Gives workers less to read. A small model does no better with more text, and on a CPU every token is time.
import { linesOf, type Slice, type Slicer, type Window } from "../../../contract/slice.js";

/** A slice whose best line scores under this share of the likely cause's seldom holds the cause. */
const RIVAL_SCORE = 0.5;
const MAX_BUILD_SLICES = 2;

/** A build may list hundreds of failed tests, and its first few say enough. Of a service, every kind of failure is shown. */
const BUILD_SIGNAL_CHARS = 900;

/** Lines with no sign of failure fill a window up to this size. */
const CONTEXT_CHARS = 600;

/** The group is its time of day, which is all that the lines beside a note have. */
const FULL_TIME = /\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d)\.\d{3}Z/g;

/** The same slices, with their routine lines folded, and with those that cannot change the answer held in reserve. */
export function briefly(slicer: Slicer): Slicer {
  return {
    ...slicer,
    async slice(options) {
      const slicing = await slicer.slice(options);
      const slices = slicing.slices.map((slice, index, all) => ({
        ...slice,
        ...(slice.note && { note: slice.note.replace(FULL_TIME, "$1") }),
        windows: slice.windows.map((window) => ({ ...window, shown: linesToShow(window, isOfBuild(slice)) })),
        ...(!bearsOnAnswer(slice, all.slice(0, index)) && { reserve: true }),
      }));
      return { ...slicing, slices };
    },
  };
}

export function isOfBuild({ facts }: Slice): boolean {
  return facts?.ends_failed_step !== undefined;
}

export function rivalsTheCause({ facts }: Slice): boolean {
  return Number(facts?.cause_score ?? 1) >= RIVAL_SCORE;
}

/** A build has one cause and then stops. In an incident, what each service went through is part of the answer. */
function bearsOnAnswer(slice: Slice, better: readonly Slice[]): boolean {
  const inSameLog = better.filter(({ windows }) => windows[0]?.file === slice.windows[0]?.file);
  if (inSameLog.length === 0) return true;
  if (isOfBuild(slice)) return rivalsTheCause(slice) && inSameLog.length < MAX_BUILD_SLICES;
  return rivalsTheCause(slice) || slice.strong === true;
}

/** The suspects, then one of each other kind of signal, then the lines nearest to the best suspect. */
function linesToShow(window: Window, ofBuild: boolean): number[] {
  const { start_line, suspects = [], signals = suspects } = window;
  const lines = new Map(linesOf(window).map((text, index) => [start_line + index, text.trim()]));
  const [best = start_line] = suspects;
  const shown = new Set<number>();
  const kinds = new Set<string>();
  const small = window.text.length <= CONTEXT_CHARS;
  let chars = 0;

  function show(candidates: readonly number[], maxChars: number): void {
    for (const line of candidates) {
      const text = lines.get(line) ?? "";
      const kind = text.replace(/\b[\da-f]*\d[\da-f]*\b|\d+/g, "0");
      if (!text || shown.has(line) || (kinds.has(kind) && !small) || chars + text.length > maxChars) continue;
      shown.add(line);
      kinds.add(kind);
      chars += text.length;
    }
  }

  // What explains an error mostly comes after it, so a line before it counts as twice as far away.
  const distance = (line: number) => (line < best ? 2 * (best - line) : line - best);
  const nearestFirst = [...lines.keys()].sort((a, b) => distance(a) - distance(b));
  show(suspects.length > 0 ? suspects : nearestFirst.slice(0, 1), Number.POSITIVE_INFINITY);
  show([...nearestFirst.slice(0, 2), ...signals], ofBuild ? BUILD_SIGNAL_CHARS : Number.POSITIVE_INFINITY);
  show(nearestFirst, CONTEXT_CHARS);
  return [...shown].sort((a, b) => a - b);
}
