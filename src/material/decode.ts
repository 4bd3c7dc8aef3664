// The one place where bytes become text, for every slicer and for job files.
import { isUtf8 } from "node:buffer";

export interface Decoded {
  text: string;
  /** A binary file's text is its bytes as Latin-1. */
  encoding: "utf-8" | "utf-16" | "latin-1" | "binary";
}

/** How UTF-16 starts: with a byte order mark, or with Latin text that has a zero beside each character. */
const UTF16_STARTS = {
  "utf-16le": /^\xff\xfe|^(?:[^\0]\0){8}/,
  "utf-16be": /^\xfe\xff|^(?:\0[^\0]){8}/,
};

/** The label of the `TextDecoder` for UTF-16 that starts with these bytes. */
export function utf16Label(start: Buffer): string | undefined {
  return Object.entries(UTF16_STARTS).find(([, pattern]) => pattern.test(start.toString("latin1", 0, 16)))?.[0];
}

/** A whole file, without its byte order mark. */
export function decode(bytes: Buffer): Decoded {
  const label = utf16Label(bytes);
  const wide = label && new TextDecoder(label).decode(bytes);
  if (wide !== undefined && !/[\0\ufffd]/.test(wide)) return { text: wide, encoding: "utf-16" };
  const utf8 = isUtf8(bytes);
  if (bytes.includes(0) || (!utf8 && looksBinary(bytes))) return { text: bytes.toString("latin1"), encoding: "binary" };
  return { text: decodePiece(bytes).replace(/^\ufeff/, ""), encoding: utf8 ? "utf-8" : "latin-1" };
}

/** Bytes that are not UTF-16, such as one line of a log that several programs write to. */
export function decodePiece(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
}

/** Text has next to no control characters, and other data has many. */
export function looksBinary(bytes: Uint8Array): boolean {
  const controls = bytes.reduce((count, byte) => count + Number(byte < 7 || (byte > 15 && byte < 27)), 0);
  return controls * 50 > bytes.length;
}
