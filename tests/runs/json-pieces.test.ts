import { expect, test } from "vitest";
import { jsonPieces } from "../../src/runs/json-pieces.js";

test("short pieces make up the value, even where one ends inside a character", () => {
  const value = { a: `"${"😀".repeat(100_000)}`, b: [1, "short", "\n".repeat(200_000)] };
  const pieces = [...jsonPieces(value, 2)];
  expect(JSON.parse(Buffer.concat(pieces.map((piece) => Buffer.from(piece))).toString())).toEqual(value);
  expect(Math.max(...pieces.map(({ length }) => length))).toBeLessThan(150_000);
});
