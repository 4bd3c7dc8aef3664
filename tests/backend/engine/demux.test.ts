import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { demux } from "../../../src/backend/engine/demux.js";

function frame(stream: number, payload: Uint8Array, length = payload.length): Buffer {
  const header = Buffer.from([stream, 0, 0, 0, 0, 0, 0, 0]);
  header.writeUInt32BE(length, 4);
  return Buffer.concat([header, payload]);
}

function split(source: Readable): Promise<Buffer[]> {
  const { stdout, stderr } = demux(source);
  return Promise.all([buffer(stdout), buffer(stderr)]);
}

test("frames come out whole wherever the chunks are cut", async () => {
  const frames = fc.array(fc.tuple(fc.constantFrom(1, 2), fc.uint8Array()));
  const property = fc.asyncProperty(frames, fc.integer({ min: 1, max: 30 }), async (sent, size) => {
    const wire = Buffer.concat(sent.map(([stream, payload]) => frame(stream, payload)));
    const chunks = Array.from({ length: Math.ceil(wire.length / size) }, (_, i) =>
      wire.subarray(i * size, (i + 1) * size),
    );
    const of = (wanted: number) =>
      Buffer.concat(sent.flatMap(([stream, payload]) => (stream === wanted ? [payload] : [])));
    expect(await split(Readable.from(chunks))).toEqual([of(1), of(2)]);
  });
  await fc.assert(property, { seed: 1 });
});

test("a chunk of very many tiny frames is no trouble", async () => {
  const [out] = await split(Readable.from([Buffer.concat(Array(100_000).fill(frame(1, Buffer.from("x"))))]));
  expect(out?.length).toBe(100_000);
});

test("a broken connection ends both streams after what had arrived, even inside a 4 GB frame", async () => {
  const source = new PassThrough();
  const outputs = split(source);
  source.write(frame(1, Buffer.from("part"), 0xffffffff));
  await tick();
  source.destroy(new Error("reset"));
  expect((await outputs).map(String)).toEqual(["part", ""]);
});

test("the source waits for a slow reader, and not for one that has gone", async () => {
  const source = new PassThrough();
  const { stdout, stderr } = demux(source);
  for (let i = 0; i < 50; i++) source.write(frame(2, Buffer.alloc(100_000)));
  source.end(frame(1, Buffer.from("last")));
  const out = buffer(stdout);
  await tick();
  expect([source.isPaused(), stderr.readableLength]).toEqual([true, 100_000]);
  stderr.destroy();
  expect(String(await out)).toBe("last");
});
