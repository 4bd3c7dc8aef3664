import { allCues } from "./cues.js";

/** What a word may be in a cue. */
const FIRST = 1;
const SECOND = 2;
const ANY_BYTE = Array.from({ length: 256 }, (_, byte) => byte);

/**
 * Finds the lines that may matter without decoding any, which is what makes a scan fast. A cue of five bytes is two
 * overlapping words of four, and one of them starts at an even distance, so only every other position is looked up.
 */
export class Prefilter {
  readonly #slots = new Uint8Array(2 ** 18);
  /** For the first word of each cue, the second words that may follow it. */
  readonly #cues = new Map<number, Set<number>>();

  constructor() {
    for (const cue of allCues()) {
      const first = wordAt(new DataView(cue.buffer, cue.byteOffset), 0);
      const seconds = this.#cues.get(first) ?? new Set();
      this.#cues.set(first, seconds);
      this.#slots[slotOf(first)] = (this.#slots[slotOf(first)] ?? 0) | FIRST;
      for (const last of cue.length > 4 ? cue.subarray(4) : ANY_BYTE) {
        const second = (first >>> 8) | ((last | 0x20) << 24);
        seconds.add(second);
        this.#slots[slotOf(second)] = (this.#slots[slotOf(second)] ?? 0) | SECOND;
      }
    }
  }

  /** A position inside the first cue that starts at or after `from`, past any LF that opens it, or -1. */
  next(view: DataView, from: number): number {
    for (let at = skip(view, this.#slots, from); at + 4 <= view.byteLength; at = skip(view, this.#slots, at + 2)) {
      if (at > from && this.#startsCue(view, at - 1)) return at;
      if (at + 5 <= view.byteLength && this.#startsCue(view, at)) return at + 1;
    }
    return -1;
  }

  #startsCue(view: DataView, at: number): boolean {
    const first = wordAt(view, at);
    const second = wordAt(view, at + 1);
    if (!((this.#slots[slotOf(first)] ?? 0) & FIRST && (this.#slots[slotOf(second)] ?? 0) & SECOND)) return false;
    return this.#cues.get(first)?.has(second) ?? false;
  }
}

let shared: Prefilter | undefined;

/** Its tables take some milliseconds to make, and never change. */
export function sharedPrefilter(): Prefilter {
  shared ??= new Prefilter();
  return shared;
}

/** The hot loop: goes on in steps of two to a word that may belong to a cue. Every other word is made from its neighbours. */
function skip(view: DataView, slots: Uint8Array, from: number): number {
  const last = (view.byteLength - 4) | 0;
  let at = from | 0;
  for (let first = at <= last ? wordAt(view, at) : 0; at + 8 <= last; at += 8) {
    const second = wordAt(view, at + 4);
    const third = wordAt(view, at + 8);
    const found =
      (slots[slotOf(first)] as number) |
      (slots[slotOf((first >>> 16) | (second << 16))] as number) |
      (slots[slotOf(second)] as number) |
      (slots[slotOf((second >>> 16) | (third << 16))] as number);
    if (found) break;
    first = third;
  }
  while (at <= last && slots[slotOf(wordAt(view, at))] === 0) at += 2;
  return at;
}

/** In lower case. That makes some other bytes alike too, which only lets a few more lines through. */
function wordAt(view: DataView, at: number): number {
  return view.getInt32(at, true) | 0x20202020;
}

function slotOf(word: number): number {
  return Math.imul(word, 0x9e3779b1) >>> 14;
}
