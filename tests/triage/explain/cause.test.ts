import { describe, expect, it } from "vitest";
import { settleCause } from "../../../src/apps/triage/explain/summary.js";
import { citationsFor } from "../../../src/validator/support.js";

const at = (second: number) => `2026-03-09T02:14:0${second}.000Z`;
const DB = ["checkpoint done", "ERROR no space left on device", "a", "b", "c", "d", "PANIC no space left on device"];
const API = ["symlink created", "ERROR connection terminated unexpectedly", "ERROR insert into orders failed"];
const db = { file: "db.log", start_line: 1, text: DB.join("\n"), signals: [2, 7], times: { 2: at(5) } };
const api = { file: "api.log", start_line: 1, text: API.join("\n"), signals: [2, 3], times: { 2: at(1), 3: at(9) } };
const cite = (window, line: number) => ({ file: window.file, line, text: window.text.split("\n")[line - 1] });

function settle(says: string, line, { first = {}, second = {}, dismissed = false } = {}) {
  const slice_id = line.file === "db.log" ? "s1" : "s2";
  const chosen = { fingerprint: "f", rule: "triage", severity: "high" as const, finding: says, workers: [] };
  const findings = [{ ...chosen, citations: [line], slice_id }];
  const slices = new Map([
    ["s1", { windows: [db], traces: ["r1"], ...first }],
    ["s2", { windows: [api], traces: ["r1"], facts: { cause_score: 0.1 }, ...second }],
  ]);
  return settleCause({ says, findings }, { likely: cite(db, 2), slices, findings, dismissed });
}

describe("the cause", () => {
  it("is the host's line in the model's words, where they agree", () => {
    const { cause, lines } = settle("The device has no space left", cite(db, 7));
    expect(lines).toEqual(["Likely cause: The device has no space left [db.log:2, db.log:7]"]);
    expect(cause).toMatchObject({ line: 2, chosen_by: "host", time: at(5), explained_by: "f" });
    expect(cause.context.map(({ line }) => line)).toEqual([1, 2, 3, 4]);
  });

  it("is the model's if that is an earlier failure of the same requests, and both are shown", () => {
    const { cause, lines } = settle("The connection was terminated", cite(api, 2));
    expect(cause).toMatchObject({ file: "api.log", line: 2, chosen_by: "model" });
    expect(lines).toEqual([
      "Likely cause: The connection was terminated [api.log:2]",
      "The scan chose: ERROR no space left on device [db.log:2], but that came later.",
    ]);
  });

  it("is the model's if the host's is a weak sign that its worker dismissed, but not if it is strong", () => {
    const chosenBy = (first) => settle("An insert failed", cite(api, 3), { first, dismissed: true }).cause.chosen_by;
    const firsts = [{}, { strong: true }, { facts: { requests_missing_a_step: 9 } }];
    expect(firsts.map(chosenBy)).toEqual(["model", "host", "host"]);
  });

  it.each([
    ["A symlink was created", 1, {}, "that line shows no sign of failure"],
    ["The certificate expired", 2, {}, "that line does not say so"],
    ["An insert failed", 3, {}, "that did not come first"],
    ["A connection ended", 2, { traces: [] }, "nothing links it to the failure"],
    ["A connection ended", 2, { facts: { follows_failure_elsewhere: true } }, "that follows from a failure elsewhere"],
    ["A connection ended", 2, { facts: { against_baseline: "known" } }, "the baseline has such lines too"],
    [
      "A connection ended",
      2,
      { facts: { ends_failed_step: false } },
      "nothing in the log shows that it is the likelier",
    ],
  ])("stays the host's against %j on line %d with %j", (says, line, second, reason) => {
    const { cause, lines } = settle(says, cite(api, line), { second });
    expect(cause).toMatchObject({ file: "db.log", line: 2, chosen_by: "host" });
    expect(lines).toEqual([
      "Likely cause: ERROR no space left on device [db.log:2]",
      `The model chose: ${says} [api.log:${line}], but ${reason}.`,
    ]);
  });
});

it.each([
  ["The connection terminated unexpectedly", [3], [2]],
  ["The connection terminated unexpectedly during an insert", [3], [2, 3]],
  ["The connection terminated unexpectedly", [1, 2], [2, 1]],
  ["The database is down", [3], [3]],
])("gives the claim %j, which cites %j, the lines %j", (claim, cited, lines) => {
  const citations = cited.map((line) => cite(api, line));
  expect(citationsFor(claim, citations, [api]).map(({ line }) => line)).toEqual(lines);
});
