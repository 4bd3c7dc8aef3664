import { once } from "node:events";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_PAYLOAD_BYTES, type StreamFrame, Streams } from "../../src/contract/streams.js";

function connected() {
  const sent: StreamFrame[] = [];
  const to = (other: () => Streams) => (frame: StreamFrame, done?: () => void) => {
    sent.push(frame);
    setImmediate(() => {
      expect(other().receive(frame)).toBe(true);
      done?.();
    });
  };
  const near: Streams = new Streams(to(() => far));
  const far: Streams = new Streams(to(() => near));
  return { near, far, sent };
}

test("bytes arrive whole and in order, on each of several streams", async () => {
  const sizes = fc.array(fc.nat(3 * MAX_PAYLOAD_BYTES), { maxLength: 5 });
  const property = fc.asyncProperty(fc.array(sizes, { maxLength: 3 }), async (streams) => {
    const { near, far } = connected();
    const arrived = streams.map(async (lengths, id) => {
      const chunks = lengths.map((length, index) => Buffer.alloc(length, `${id}:${index}`));
      Readable.from(chunks).pipe(near.open(id));
      return (await buffer(far.open(id))).equals(Buffer.concat(chunks));
    });
    expect(await Promise.all(arrived)).not.toContain(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a stream that nobody reads stops its writer, and no other stream", async () => {
  const { near, far, sent } = connected();
  const [stalled, other] = [far.open(1), far.open(2)];
  near.open(1).end(Buffer.alloc(40 * MAX_PAYLOAD_BYTES));
  near.open(2).end(Buffer.alloc(40 * MAX_PAYLOAD_BYTES));

  expect((await buffer(other)).length).toBe(40 * MAX_PAYLOAD_BYTES);
  expect(sent.filter(({ type, stream }) => type === "data" && stream === 1).length).toBeLessThan(10);
  expect((await buffer(stalled)).length).toBe(40 * MAX_PAYLOAD_BYTES);
});

test("what arrived before the other end closed can be read, and then the stream closes", async () => {
  const { near, far } = connected();
  const [writer, reader] = [near.open(1), far.open(1)];
  writer.write("last words", () => writer.destroy());
  await once(writer, "close");
  await nextTurn();
  expect(`${await buffer(reader)}`).toBe("last words");
  expect(reader.destroyed).toBe(true);
});

test("an end that breaks the rules is found out", () => {
  const streams = new Streams(() => {});
  const data = (stream: number) => streams.receive({ type: "data", stream, payload: Buffer.alloc(MAX_PAYLOAD_BYTES) });
  for (const id of [1, 2, 3]) streams.open(id);

  expect(data(9)).toBe(false);
  expect([1, 1, 1, 1, 1].map(data)).toEqual([true, true, true, true, false]);
  expect(streams.receive({ type: "taken", stream: 2, bytes: 1 })).toBe(false);
  expect([streams.receive({ type: "end", stream: 3 }), data(3)]).toEqual([true, false]);
});
