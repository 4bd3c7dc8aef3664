import { StringDecoder } from "node:string_decoder";
import { lineBlocks, linesIn } from "../blocks.js";
import type { Source } from "../source.js";
import { textStream } from "../stream.js";

/** One record, written on one line, and the line of the file that it is cited by. */
export interface Row {
  line: number;
  /** A JSON object, or plain text. An empty row only marks how far the file goes. */
  text: string;
  /** It is text from around the records. */
  isAside?: boolean;
  /** Why something that belongs at this line could not be read. */
  missed?: string;
}

/** How a file that is not one record a line is split into records. A reader drops nothing but its format's own syntax. */
export interface Format {
  name: string;
  /** In order of line, a batch at a time. The last row is on the file's last line. */
  rows(source: Source): AsyncGenerator<Row[]>;
  /** A record's own line says enough to be quoted in its place, as a table's does. */
  quotesLines?: boolean;
}

/** Tells a format from the start of a file's text. */
export type Recogniser = (head: string) => Format | undefined;

/** Takes a file piece by piece, and adds each record to `rows` once it is whole. */
export interface Splitter {
  readonly rows: Row[];
  take(piece: string): void;
  end(): void;
}

export async function* splitByLine(source: Source, splitter: Splitter): AsyncGenerator<Row[]> {
  let line = 0;
  for await (const { bytes, continues } of lineBlocks(source)) {
    for (const text of linesIn(bytes)) {
      if (continues) splitter.rows.push({ line, text, isAside: true });
      else splitter.take(text);
      line += Number(!continues);
    }
    yield splitter.rows.splice(0);
  }
  splitter.end();
  yield splitter.rows;
}

/** Small pieces die young, which keeps the heap small. */
const PIECE_BYTES = 64 * 1024;

/** For a format whose lines may be of any length. */
export async function* splitByPiece(source: Source, splitter: Splitter): AsyncGenerator<Row[]> {
  const decoder = new StringDecoder();
  for await (const chunk of (await textStream(source)).chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      splitter.take(decoder.write(chunk.subarray(at, at + PIECE_BYTES)));
      yield splitter.rows.splice(0);
    }
  }
  splitter.end();
  yield splitter.rows;
}
