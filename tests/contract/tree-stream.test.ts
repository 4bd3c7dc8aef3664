import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { expect, it } from "vitest";
import { BrokenStream, decodeEntries, encodeEntries, pathBytes, pathText } from "../../src/contract/tree-stream.js";

const SEEDED = { seed: 11, numRuns: 100 };

async function decoded(chunks: Buffer[], skip = false) {
  const entries = [];
  for await (const { header, body } of decodeEntries(Readable.from(chunks))) {
    entries.push({ header, bytes: skip ? undefined : await buffer(body) });
  }
  return entries;
}

it("gives back the entries however the stream is cut into chunks, read or not", async () => {
  const entry = fc.record({ path: fc.string({ unit: "binary" }), bytes: fc.uint8Array() });
  await fc.assert(
    fc.asyncProperty(fc.array(entry), fc.integer({ min: 1, max: 40 }), async (entries, size) => {
      const sent = entries.map(({ path, bytes }) => ({ header: { path }, bytes: Buffer.from(bytes) }));
      const stream = await buffer(
        encodeEntries(sent.map(({ header, bytes }) => ({ header, body: { length: bytes.length, chunks: [bytes] } }))),
      );
      const chunks = Array.from({ length: stream.length / size + 1 }, (_, at) =>
        stream.subarray(at * size, (at + 1) * size),
      );
      expect(await decoded(chunks)).toEqual(sent);
      expect(await decoded(chunks, true)).toEqual(sent.map(({ header }) => ({ header })));
    }),
    SEEDED,
  );
});

it.each([
  ["[{},0]\n", "cut short"],
  ["[{},5]\nabc", "cut short"],
  ["[{},-1]\n\n", "malformed"],
  ['[{},"1"]\na\n', "malformed"],
  ["null\n\n", "malformed"],
  ["\nmore", "after its end"],
  ["[".repeat(70_000), "longer than"],
])("refuses broken stream %#", async (text, cause) => {
  await expect(decoded([Buffer.from(text)])).rejects.toThrow(cause);
});

it("does not send a body of another length than it states", async () => {
  for (const text of ["a", "abc"]) {
    const entries = [{ header: {}, body: { length: 2, chunks: [Buffer.from(text)] } }];
    await expect(buffer(encodeEntries(entries))).rejects.toThrow(BrokenStream);
  }
});

it("keeps every byte of a path through JSON, and the text of each name that is UTF-8", () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.string({ unit: "binary" }), (raw, text) => {
      const bytes = Buffer.concat([Buffer.from(`${text}/`), raw]);
      expect(pathText(bytes).startsWith(`${text}/`)).toBe(true);
      expect(pathBytes(JSON.parse(JSON.stringify(pathText(bytes))))).toEqual(bytes);
    }),
    SEEDED,
  );
  expect(pathText(Buffer.from("caf\xe9", "latin1"))).toBe("caf\udce9");
});
