import { expect, test } from "vitest";
import { replyFor, replySchema } from "../../src/mcp/reply.js";
import { sample } from "../runs/sample.js";

test("a huge result makes a small reply, which says what it left out and holds no control character", () => {
  const run = JSON.parse(sample().read("result.json"));
  const citations = [{ file: "a\u202e.log", line: 1, text: `\x1b[2J\x9b${"x".repeat(100_000)}` }];
  run.findings = Array(500).fill({ ...run.findings[0], citations });
  run.results[0].result = "y".repeat(100_000);
  const reply = replySchema.parse(replyFor(run, "/runs/1", true));
  expect(JSON.stringify(reply).length).toBeLessThan(30_000);
  expect(JSON.stringify(reply)).not.toMatch(/\\u001b|[\u202e\x9b]/);
  expect(reply.omitted).toEqual({ findings: 500 - reply.findings.length, results: 1 });
  expect(reply.results).toMatchObject([{ task_id: "s2.triage" }]);
});
