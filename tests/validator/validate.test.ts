import { describe, expect, it } from "vitest";
import { z } from "zod";
import { stage } from "../../src/material/stage.js";
import { firstUngrounded } from "../../src/validator/grounding.js";
import { NAMED_OUTPUTS, outputFromJsonSchema, outputFromZod } from "../../src/validator/output.js";
import { validate } from "../../src/validator/validate.js";

const window = {
  file: "logs/my api.log",
  start_line: 10,
  text: 'ERROR pool_size exceeded in OrderService\nFATAL "disk full"\n',
  source: ['{"msg":"pool_size exceeded in OrderService"}', '{"msg":"disk full"}'],
};
const good = { slice_id: "s1", finding: "The pool is full", severity: "high", evidence: ["my_api.log:10"] };

function judge(answer, { windows = [window], output = outputFromZod(NAMED_OUTPUTS.finding) } = {}) {
  const standard = { sliceId: "s1", contract: {}, windows: stage(windows).windows, told: [] };
  return validate({ text: JSON.stringify(answer), cut_off: false }, output, standard);
}

describe("the validator", () => {
  it("gives citations the input's name, and quotes the host's copy", async () => {
    expect(await judge({ ...good, evidence: ["my_api.log:11", "logs/my api.log:11"] })).toEqual({
      accepted: true,
      value: { ...good, evidence: ["logs/my api.log:11"] },
      citations: [{ file: "logs/my api.log", line: 11, text: '{"msg":"disk full"}' }],
    });
  });

  it.each(["my_api.log:9", "my_api.log:12", "my_api.log:010", "my_api.log:10-11", "my_api.log", "api.log:10", ":10"])(
    "rejects the citation %s",
    async (cited) => {
      expect(await judge({ ...good, evidence: ["my_api.log:10", cited] })).toMatchObject({
        check: "citation",
        reason: expect.stringContaining("my_api.log:10-11"),
      });
    },
  );

  it("takes none as an honest answer, with no finding and no evidence", async () => {
    expect(await judge({ ...good, severity: "none", finding: "", evidence: [] })).toMatchObject({ accepted: true });
  });

  it("wants a finding on a change to cite a changed line", async () => {
    const windows = [{ ...window, changed: [11] }];
    expect(await judge(good, { windows })).toMatchObject({ check: "unchanged-lines" });
    expect(await judge({ ...good, evidence: ["my_api.log:10", "my_api.log:11"] }, { windows })).toMatchObject({
      accepted: true,
    });
  });

  it("rejects an unknown severity that a user's schema lets through, and a value that makes a refinement throw", async () => {
    const loose = await outputFromJsonSchema({ type: "object" });
    expect(await judge({ ...good, severity: "CRITICAL" }, { output: loose })).toMatchObject({ check: "severity" });
    const throwing = outputFromZod(z.string().refine((url) => new URL(url).protocol === "https:"));
    expect(await judge("nope", { output: throwing })).toMatchObject({ check: "schema" });
    expect(await judge("https://a.example", { output: throwing })).toMatchObject({ accepted: true });
  });

  it("checks evidence at any depth of a user's own schema", async () => {
    const output = await outputFromJsonSchema({ type: "object" });
    expect(await judge({ a: [{ b: { evidence: ["my_api.log:10"] } }] }, { output })).toMatchObject({
      citations: [{ line: 10 }],
    });
    expect(await judge({ a: [{ b: { evidence: ["my_api.log:99"] } }] }, { output })).toMatchObject({
      check: "citation",
    });
  });
});

describe("grounding", () => {
  it.each([
    'It says "Disk  full."',
    "`pool_size` was exceeded in OrderService",
    'It says "pool_size ... OrderService"',
    "PostgreSQL on macOS doesn't like Node.js, e.g. the users' JavaScript and/or gRPC",
  ])("passes: %s", (finding) => {
    expect(firstUngrounded(finding, [window.text])).toBeUndefined();
  });

  it.each([
    ['It says "out of memory"', "out of memory"],
    ["It says 'timed out' there", "timed out"],
    ["max_connections is too low", "max_connections"],
    ["The PaymentService is down", "PaymentService"],
    ["It got ECONNRESET.", "ECONNRESET"],
    ["See /etc/app/config and more", "/etc/app/config"],
    ["A bug in worker.py", "worker.py"],
    ["10.0.0.7 is away", "10.0.0.7"],
  ])("catches: %s", (finding, term) => {
    expect(firstUngrounded(finding, [window.text])).toBe(term);
  });
});
