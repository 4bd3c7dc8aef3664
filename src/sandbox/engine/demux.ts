import { Readable } from "node:stream";

const HEADER_BYTES = 8;
const STDOUT = 1;

/**
 * Splits an attach stream, whose frames are a stream number, three zeros, a length and a payload. Nothing waits for a
 * whole frame, so a length costs no memory. The source pauses while either output is full: read both.
 */
export function demux(source: Readable): { stdout: Readable; stderr: Readable } {
  const full = new Set<Readable>();
  const output = () => {
    const release = () => {
      full.delete(stream);
      if (full.size === 0) source.resume();
    };
    const stream: Readable = new Readable({ read: release }).on("close", release);
    return stream;
  };
  const [stdout, stderr] = [output(), output()];

  const header = Buffer.alloc(HEADER_BYTES);
  let headerBytes = 0;
  let owedBytes = 0;

  source.on("data", (chunk: Buffer) => {
    const [out, err]: [Buffer[], Buffer[]] = [[], []];
    for (let at = 0; at < chunk.length; ) {
      if (owedBytes > 0) {
        const part = chunk.subarray(at, at + owedBytes);
        (header[0] === STDOUT ? out : err).push(part);
        owedBytes -= part.length;
        at += part.length;
      } else {
        const copied = chunk.copy(header, headerBytes, at, at + HEADER_BYTES - headerBytes);
        headerBytes = (headerBytes + copied) % HEADER_BYTES;
        if (headerBytes === 0) owedBytes = header.readUInt32BE(4);
        at += copied;
      }
    }
    deliver(stdout, out);
    deliver(stderr, err);
  });

  /** One push for each chunk read, however many tiny frames it held. */
  function deliver(stream: Readable, parts: Buffer[]): void {
    if (parts.length === 0 || stream.destroyed || ended || stream.push(Buffer.concat(parts))) return;
    full.add(stream);
    source.pause();
  }

  let ended = false;
  const end = () => {
    if (ended) return;
    ended = true;
    stdout.push(null);
    stderr.push(null);
  };
  source.on("end", end).on("close", end).on("error", end);
  return { stdout, stderr };
}
