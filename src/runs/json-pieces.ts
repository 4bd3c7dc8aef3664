import { randomUUID } from "node:crypto";

const PIECE_CHARS = 2 ** 16;

/** A value as JSON, in pieces. Written whole, a window of many megabytes would be in memory several more times. */
export function* jsonPieces(value: unknown, indent?: number): Generator<string> {
  const long: string[] = [];
  const gap = randomUUID();
  const leaveOutLong = (_: string, part: unknown) => {
    if (typeof part !== "string" || part.length <= PIECE_CHARS) return part;
    long.push(part);
    return gap;
  };
  for (const [index, frame] of JSON.stringify(value, leaveOutLong, indent).split(gap).entries()) {
    yield frame;
    const text = long[index] ?? "";
    for (let at = 0; at < text.length; at += PIECE_CHARS) {
      yield JSON.stringify(text.slice(at, at + PIECE_CHARS)).slice(1, -1);
    }
  }
}
