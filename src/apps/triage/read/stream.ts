// From a source's stored bytes to the bytes of its text.
import { looksBinary, utf16Label } from "../../../material/decode.js";
import { unpacked } from "./packers.js";
import { NotText, type Source } from "./source.js";

export type Chunks = AsyncGenerator<Buffer>;

interface TextStream {
  /** Text in an encoding that extends ASCII, without a byte order mark. */
  chunks: Chunks;
  /** Where the text starts in the stored bytes, if they are the text itself and so allow seeking. */
  offset?: number;
}

const SAMPLE_BYTES = 4096;

/** Logs that are not text, by their first bytes, and what to do with each. */
const OTHER_FORMS: [start: RegExp, reason: string][] = [
  [/^LPKSHHRH/, "it is a binary journal; export it with journalctl --file FILE -o json"],
  [/^ElfFile/, "it is a Windows event file; export it with wevtutil qe FILE /lf /f:RenderedXml"],
  [/^PAR1/, "it is a Parquet file; export it as JSON or CSV"],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the signatures of 7z, RAR and LZ4.
  [/^7z\xbc\xaf|^Rar!\x1a|^\x04"M\x18/, "it is packed with 7z, RAR or LZ4; unpack it, or pipe it in"],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the signatures of zip and tar.
  [/^PK\x03\x04|^.{257}ustar/s, "it is an archive inside another; unpack the outer one"],
];

export async function textStream(source: Source): Promise<TextStream> {
  let { head, chunks, packed } = await unpackedStream(source);
  const label = utf16Label(head);
  if (label) [head, chunks] = await peek(transcode(chunks, label));
  let skipped = 0;
  async function* fromFirstCharacter(all: Chunks): Chunks {
    let started = false;
    for await (const chunk of all) {
      // A file that was truncated under its writer starts with a hole of NULs.
      const mark = chunk.toString("hex", 0, 3) === "efbbbf" ? 3 : 0;
      const first: number = started ? 0 : chunk.findIndex((byte, at) => byte !== 0 && at >= mark);
      skipped += first < 0 ? chunk.length : first;
      started ||= first >= 0;
      if (started) yield chunk.subarray(first);
    }
  }
  const isHollow = head[0] === 0;
  [head, chunks] = await peek(fromFirstCharacter(chunks));
  const refusal = isHollow && head.length === 0 ? new NotText("it is binary") : refusalOf(head);
  if (refusal) {
    await chunks.return(undefined);
    throw refusal;
  }
  return { chunks, offset: packed || label ? undefined : skipped };
}

export async function unpackedStream(source: Source): Promise<{ head: Buffer; chunks: Chunks; packed: boolean }> {
  const [stored, storedChunks] = await peek(source.chunks(0));
  const inner = unpacked(stored, storedChunks);
  const [head, chunks] = inner ? await peek(inner) : [stored, storedChunks];
  return { head, chunks, packed: inner !== undefined };
}

function refusalOf(head: Buffer): Error | undefined {
  const start = head.toString("latin1", 0, SAMPLE_BYTES);
  const reason = OTHER_FORMS.find(([pattern]) => pattern.test(start))?.[1];
  if (reason) return new Error(reason);
  // A run of NULs is what a power cut leaves in a text, and what pads a length in the journal's export.
  const sample = Buffer.from(start.replace(/(?<=[\t-~]{8}[^\0]{0,2})\0{6,}/g, ""), "latin1");
  return looksBinary(sample) ? new NotText("it is binary") : undefined;
}

/** The first bytes, and the chunks as if nothing had been taken from them. */
async function peek(chunks: Chunks): Promise<[Buffer, Chunks]> {
  let head = Buffer.alloc(0);
  while (head.length < SAMPLE_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* replay(): Chunks {
    try {
      yield head.subarray(0, 0);
      yield head;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  // A generator that was never started skips its `finally`, which would leave the file open.
  const replayed = replay();
  await replayed.next();
  return [head, replayed];
}

async function* transcode(chunks: Chunks, label: string): Chunks {
  const decoder = new TextDecoder(label);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
  yield Buffer.from(decoder.decode());
}
