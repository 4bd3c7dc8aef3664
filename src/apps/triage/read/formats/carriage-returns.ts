import { MAX_RECORD_BYTES } from "../limits.js";
import { type Recogniser, type Row, type Splitter, splitByPiece } from "./format.js";

/** Lines that end in CR alone, as a serial console writes them. By LF, they are all on one line. */
export const carriageReturns: Recogniser = (head) => {
  if (head.trimEnd().includes("\n") || head.split("\r", 4).length < 4) return undefined;
  return { name: "lines that end in CR", rows: (source) => splitByPiece(source, new ReturnSplitter()) };
};

class ReturnSplitter implements Splitter {
  readonly rows: Row[] = [];
  #line = 1;
  #open = "";

  take(piece: string): void {
    const parts = (this.#open + piece).split(/(?<=[\r\n])/);
    this.#open = /[\r\n]$/.test(piece) || this.#open.length > MAX_RECORD_BYTES ? "" : (parts.pop() ?? "");
    for (const part of parts) {
      this.rows.push({ line: this.#line, text: part.trimEnd() });
      if (part.endsWith("\n")) this.#line++;
    }
  }

  end(): void {
    if (this.#open) this.rows.push({ line: this.#line, text: this.#open });
  }
}
