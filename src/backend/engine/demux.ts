import type { Readable } from "node:stream";
import { Outputs } from "../outputs.js";

const HEADER_BYTES = 8;
const STDOUT = 1;

/**
 * Splits an attach stream, whose frames are a stream number, three zeros, a length and a payload. Nothing waits for a
 * whole frame, so a length costs no memory.
 */
export function demux(source: Readable): { stdout: Readable; stderr: Readable } {
  const outputs = new Outputs(source);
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
    // One push for each chunk read, however many tiny frames it held.
    outputs.push("stdout", Buffer.concat(out));
    outputs.push("stderr", Buffer.concat(err));
  });

  for (const event of ["end", "close", "error"]) source.on(event, () => outputs.end());
  return { stdout: outputs.stdout, stderr: outputs.stderr };
}
