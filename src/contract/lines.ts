const LINES_PER_MARK = 64;
const LINES_PER_BLOCK = 4096;

/**
 * The lines of a text, counted by LF, each with its line ending. A line is cut out only when it is asked for:
 * an array of short lines takes many times the memory of their text.
 */
export class Lines {
  readonly length: number;
  /** Where every 64th line starts. */
  readonly #marks: number[] = [];

  constructor(readonly text: string) {
    let count = 0;
    for (let at = 0; at < text.length; at = this.#after(at), count++) {
      if (count % LINES_PER_MARK === 0) this.#marks.push(at);
    }
    this.length = count;
  }

  /** Undefined for an index outside the text. */
  at(index: number): string | undefined {
    return index >= 0 && index < this.length ? this.textOf(index, index + 1) : undefined;
  }

  /** The lines from index `from` up to `to`, which is left out, as one text. */
  textOf(from: number, to: number = this.length): string {
    return this.text.slice(this.#startOf(from), this.#startOf(to));
  }

  /** The whole text in pieces that end where a line does, each with the index of its first line. */
  *blocks(): Generator<[first: number, text: string]> {
    for (let first = 0; first < this.length; first += LINES_PER_BLOCK)
      yield [first, this.textOf(first, first + LINES_PER_BLOCK)];
  }

  #startOf(index: number): number {
    if (index >= this.length) return this.text.length;
    let at = this.#marks[Math.floor(index / LINES_PER_MARK)] ?? 0;
    for (let skipped = 0; skipped < index % LINES_PER_MARK; skipped++) at = this.#after(at);
    return at;
  }

  #after(start: number): number {
    return this.text.indexOf("\n", start) + 1 || this.text.length;
  }
}

/** Each line of a text, without its LF. */
export function splitText(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
