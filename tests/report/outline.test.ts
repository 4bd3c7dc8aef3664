import { expect, test } from "vitest";
import { headline } from "../../src/report/outline.js";
import { sampleRun } from "./sample.js";

test.each([
  [{ status: "complete" }, "Failed: 1 finding at or above high"],
  [{ status: "interrupted" }, "Failed and interrupted: 1 finding at or above high"],
  [{ status: "complete", fail_on: "critical" }, "2 findings, below critical"],
  [{ fail_on: null }, "Incomplete: 2 findings"],
  [{ status: "complete", findings: [] }, "1 result accepted"],
  [{ findings: [], results: [] }, "Incomplete: no findings so far"],
  [{ status: "complete", findings: [], results: [] }, "No findings"],
])("the headline for %j", (changes, expected) => {
  expect(headline(sampleRun("plain", changes))).toBe(expected);
});
