import fc from "fast-check";
import { expect, test } from "vitest";
import { FrameDecoder, OUTPUT_LIMITS } from "../../src/contract/decoder.js";
import { type WorkerFrame, workerFrame } from "../../src/contract/frames.js";
import { parseJson } from "../../src/contract/json.js";
import { MAX_PAYLOAD_BYTES } from "../../src/contract/streams.js";

const RUNS = { seed: 1, numRuns: 500 };

const text = fc.string({ unit: "binary", maxLength: 40 });
const frame = fc.oneof(
  text.map((sha256): WorkerFrame => ({ type: "mounted", sha256 })),
  fc.tuple(text, text).map(([tool, detail]): WorkerFrame => ({ type: "used", tool, detail })),
  text.map((said): WorkerFrame => ({ type: "answer", attempt_id: "a", text: said, cut_off: false })),
);
const lineOf = (value: unknown) => Buffer.from(`${JSON.stringify(value)}\n`);
const damaged = fc.tuple(frame.map(lineOf), fc.nat(), fc.nat(255)).map(([line, at, byte]) => {
  const copy = Buffer.from(line);
  copy[at % copy.length] = byte;
  return copy;
});
const piece = fc.oneof(
  { arbitrary: frame.map(lineOf), weight: 4 },
  damaged,
  fc.jsonValue().map(lineOf),
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.nat(20_000).map((depth) => Buffer.from(`{"type":"ask","action":${"[".repeat(depth)}${"]".repeat(depth)}}\n`)),
);
const cuts = fc.array(fc.nat());

function decode(stream: Buffer, at: number[] = []) {
  const decoder = new FrameDecoder();
  const edges = [0, ...at.map((cut) => cut % (stream.length + 1)).sort((a, b) => a - b), stream.length];
  const frames = edges.slice(1).flatMap((end, index) => decoder.push(stream.subarray(edges[index], end)));
  return { frames, breach: decoder.breach };
}

test("frames come out as they went in, wherever the stream is cut", () => {
  const property = fc.property(fc.array(frame), cuts, (frames, at) => {
    expect(decode(Buffer.concat(frames.map(lineOf)), at)).toEqual({ frames, breach: undefined });
  });
  fc.assert(property, RUNS);
});

test("any bytes give only frames of the protocol, and the same ones wherever they are cut", () => {
  const property = fc.property(fc.array(piece), cuts, (pieces, at) => {
    const stream = Buffer.concat(pieces);
    const decoded = decode(stream, at);
    expect(decoded).toEqual(decode(stream));
    for (const each of decoded.frames) expect(workerFrame.safeParse(each).success).toBe(true);
    // No line is passed over in silence.
    const lines = stream.filter((byte) => byte === 0x0a).length;
    expect(decoded.frames.length === lines).toBe(decoded.breach === undefined);
  });
  fc.assert(property, RUNS);
});

const stream = fc.integer({ min: 1, max: 3 });
const streamFrame = fc.oneof(
  // A payload may look like frames itself.
  fc.record(
    { type: fc.constant("data"), stream, payload: piece.filter(({ length }) => length > 0) },
    { noNullPrototype: true },
  ),
  fc.record({ type: fc.constant("taken"), stream, bytes: fc.integer({ min: 1 }) }, { noNullPrototype: true }),
  fc.record({ type: fc.constantFrom("end", "close"), stream }, { noNullPrototype: true }),
);
const wireOf = ({ payload, ...header }) =>
  payload ? Buffer.concat([lineOf({ ...header, bytes: payload.length }), payload]) : lineOf(header);

/** A payload comes in as many pieces as it was cut into. */
function joined(frames) {
  return frames.reduce((all, { payload, ...rest }) => {
    const last = all.at(-1);
    if (payload && last?.hex !== undefined && last.stream === rest.stream) last.hex += payload.toString("hex");
    else all.push(payload ? { ...rest, hex: payload.toString("hex") } : rest);
    return all;
  }, []);
}

test("the frames of streams come out among the others, and their bytes are never taken for frames", () => {
  const property = fc.property(fc.array(fc.oneof(frame, streamFrame)), cuts, (frames, at) => {
    const decoded = decode(Buffer.concat(frames.map(wireOf)), at);
    expect([joined(decoded.frames), decoded.breach]).toEqual([joined(frames), undefined]);
  });
  fc.assert(property, { ...RUNS, numRuns: 200 });
});

test.for([
  { type: "data", stream: 1, bytes: MAX_PAYLOAD_BYTES + 1 },
  { type: "data", stream: 1, bytes: 0 },
  { type: "taken", stream: 1, bytes: -1 },
  { type: "connect", stream: 1 },
  { type: "connect", stream: 2, to: "127.0.0.1:80", host: "example.com" },
  { type: "done", id: 1, exit: { code: 256, hit: [] } },
])("%j is a breach", (header) => {
  expect(decode(lineOf(header))).toMatchObject({ frames: [], breach: { failure: "protocol" } });
});

test("nothing is decoded after a breach", () => {
  const property = fc.property(fc.array(frame), fc.array(frame), cuts, (before, after, at) => {
    const stream = Buffer.concat([...before.map(lineOf), Buffer.from([0xff, 0x0a]), ...after.map(lineOf)]);
    expect(decode(stream, at)).toMatchObject({ frames: before, breach: { failure: "protocol" } });
  });
  fc.assert(property, RUNS);
});

const small = JSON.stringify({ type: "mounted", sha256: "" });

test.for<[string, string, number]>([
  ["one line", "x".repeat(1024), OUTPUT_LIMITS.frameBytes / 1024],
  ["tiny frames", `${small}\n`, OUTPUT_LIMITS.frames],
  ["large frames", `${small.padEnd(2 ** 20 - 1)}\n`, OUTPUT_LIMITS.bytes / 2 ** 20],
])("a flood of %s is stopped just past its limit", ([, chunk, allowed]) => {
  const [decoder, bytes] = [new FrameDecoder(), Buffer.from(chunk)];
  for (let sent = 0; sent < allowed; sent++) decoder.push(bytes);
  expect(decoder.breach).toBeUndefined();
  expect([decoder.push(bytes), decoder.breach?.failure]).toEqual([[], "output-flood"]);
});

test("depth is counted by brackets outside strings", () => {
  const tricky = fc.string({ unit: fc.constantFrom("[", "]", "{", "}", '"', "\\") });
  const property = fc.property(fc.nat(64), tricky, (depth, inner) => {
    const value = Array.from({ length: depth }).reduce(
      (below, _, level) => (level % 2 ? [inner, below] : { [inner]: below }),
      inner,
    );
    expect(parseJson(JSON.stringify(value))).toEqual(
      depth > 32 ? { problem: expect.stringContaining("deep") } : { value },
    );
  });
  fc.assert(property, RUNS);
});
