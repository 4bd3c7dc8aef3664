import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { expect, inject, test } from "vitest";
import { startEngine } from "../../rig/engines.js";

test("the rig gives at least one engine", () => {
  expect(inject("engines")).not.toEqual([]);
});

test.each(inject("engines").filter(({ hidden, runtime }) => hidden && !runtime))("$kind stops", async ({ kind }) => {
  const { hidden = "", stop } = await startEngine(kind);
  expect(existsSync(dirname(hidden))).toBe(true);
  await stop();
  expect(existsSync(dirname(hidden))).toBe(false);
});
