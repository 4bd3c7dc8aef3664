// Git's binary patch: the whole content, deflated, in lines of base 85.
import { createHash } from "node:crypto";
import { pipeline, Readable } from "node:stream";
import { createDeflate } from "node:zlib";
import type { ObjectFormat } from "../../contract/tree.js";
import type { Content } from "./content.js";

const DIGITS = Buffer.from("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~");
/** A line begins with the letter for the number of bytes that it holds. */
const LENGTHS = Buffer.from(" ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
const LINE_BYTES = 52;
const LINE_CHARS = 1 + (LINE_BYTES / 4) * 5 + 1;

/** Git's name for this content. It applies a binary patch only if both names match. */
export async function blobId(content: Content, format: ObjectFormat): Promise<string> {
  const hash = createHash(format).update(`blob ${content.bytes}\0`);
  for await (const chunk of content.chunks()) hash.update(chunk);
  return hash.digest("hex");
}

export async function* binaryHunk(content: Content): AsyncGenerator<string> {
  yield `literal ${content.bytes}\n`;
  // A failure to read destroys the deflater, and so is thrown by the loop.
  const deflated = pipeline(Readable.from(content.chunks()), createDeflate({ level: 1 }), () => {});
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of deflated) {
    const bytes = Buffer.concat([rest, chunk]);
    const whole = bytes.length - (bytes.length % LINE_BYTES);
    yield base85Lines(bytes.subarray(0, whole));
    rest = bytes.subarray(whole);
  }
  yield `${base85Lines(rest)}\n`;
}

function base85Lines(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  const text = Buffer.alloc(Math.ceil(bytes.length / LINE_BYTES) * LINE_CHARS);
  let length = 0;
  for (let start = 0; start < bytes.length; start += LINE_BYTES) {
    const count = Math.min(LINE_BYTES, bytes.length - start);
    text[length++] = LENGTHS[count] ?? 0;
    for (let at = start; at < start + count; at += 4, length += 5) {
      let word = padded.readUInt32BE(at);
      for (let digit = 4; digit >= 0; digit--, word = Math.floor(word / 85))
        text[length + digit] = DIGITS[word % 85] ?? 0;
    }
    text[length++] = 0x0a;
  }
  return text.toString("latin1", 0, length);
}
