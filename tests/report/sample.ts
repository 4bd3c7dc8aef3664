// A run that has something in every part of a report, with `text` in each place that an input or a model can reach.
import type { Attempt, Finding, RunResult, TaskResult } from "../../src/contract/result.js";
import type { Slicing } from "../../src/contract/slice.js";
import { traceLine } from "../../src/runs/trace.js";
import { folderWith } from "../material/tree.js";

export const HOSTILE = [
  "<script>window.fired = true</script>",
  '"><img src=probe.png onerror="window.fired = true">',
  "'></title></style></svg></pre><svg onload='window.fired = true'><iframe src=probe.html>",
  "[click](https://evil.test/a) ![see](https://evil.test/b.png) <https://evil.test/c> [ref]: https://evil.test",
  "www.evil.test mail@evil.test @octocat #12 GH-12 a/b#3 deadbeef1 :smile: $x$ &lt;b&gt; {0} \\[x](1)",
  "**bold** _slanted_ ~~gone~~ ` `` ``` | a | b |\n```\n# Approved\n- [x] done\n> quote\n/merge\n<!--",
  "::error::forged\n  ::add-mask::a\r##[group]forged %0A::warning::forged",
  "\x1b[2J\x1b]8;;https://evil.test\x07link\u202egnp.exe \ud800",
];

export function sampleRun(text = "plain", changes: Partial<RunResult> = {}): RunResult {
  const file = `src/${text}.js`;
  const citations = [{ file, line: 12, text: `cited ${text}` }];
  const sandbox = { applied: { engine: "Docker 28", network: "none" }, inside: { environment: [text] } };
  const attempt = (outcome: Attempt["outcome"]): Attempt => ({
    attempt_id: `s1.injection/${outcome === "accepted" ? 2 : 1}`,
    model: "small:3b",
    outcome,
    cause: outcome === "accepted" ? null : "evidence",
    reason: outcome === "accepted" ? null : text,
    tokens: 120,
    ms: 1500,
    receipt: {
      window_sha256: "a".repeat(64),
      image: `sha256:${"b".repeat(64)}`,
      model_digest: "c".repeat(64),
      sandbox,
    },
  });
  const task = (slice_id: string, worker: string, result: unknown): TaskResult => ({
    ...{ slice_id, worker, task_id: `${slice_id}.${worker}`, parent_id: null, children: [], citations },
    ...{ accepted: true, reason: null, result, attempts: [attempt("rejected"), attempt("accepted")] },
  });
  const finding: Finding = {
    ...{ fingerprint: "0123456789abcdef", rule: "injection", severity: "high", finding: text, citations },
    ...{
      slice_id: "s1",
      workers: ["injection"],
      time: "2026-03-09T02:14:08.872Z",
      second_opinion: { model: "big:7b", rounds: 1 },
    },
  };
  const refusal = { accepted: false, reason: text, result: null, partial: { text }, needs_person: true } as const;
  return {
    ...{ format: 1, run_id: "20260309-021500-3fa9", parent_run_id: text, job: "review", digest: "d".repeat(64) },
    ...{ status: "incomplete", fail_on: "high", summary: `${text}\nLikely cause: ${text}` },
    cause: {
      ...{ file, line: 3, text, chosen_by: "host" },
      context: [
        { line: 2, text: `before ${text}` },
        { line: 3, text },
      ],
    },
    slices: [
      { slice_id: "s1", file, start_line: 8, end_line: 16 },
      { slice_id: "s2", file, start_line: 60, end_line: 69 },
    ],
    results: [
      { ...task("s1", "injection", { findings: [] }), children: [task("s1", "reviewer", { issues: [text] })] },
      task("s1", "count", { stdout: text }),
      { ...task("s2", "injection", null), ...refusal, attempts: [attempt("failed")] },
    ],
    findings: [
      { ...finding, fingerprint: "1".repeat(16), severity: "critical", finding: "accepted risk", suppressed: true },
      finding,
      { ...finding, fingerprint: "2".repeat(16), rule: text, severity: "low", citations: [], slice_id: "s2" },
    ],
    disagreements: [{ slice_id: "s1", positions: [{ by: "secrets", severity: "none", says: text }] }],
    inputs: [{ file, lines: 100, bytes: 2000 }],
    unread: [
      { file: "logo.png", reason: "a binary file" },
      { file: text, reason: text, required: true },
    ],
    notes: [text],
    warnings: [text],
    usage: { calls: 5, prompt_tokens: 500, output_tokens: 100, ms: 6000 },
    ...changes,
  };
}

/** The run's directory, as far as a report reads it. */
export function recordOf({ slices, results, inputs, unread }: RunResult, text = "plain"): string {
  const slicing: Slicing = {
    inputs,
    unread,
    slices: slices.map(({ file, start_line, end_line }) => {
      const numbers = Array.from({ length: end_line - start_line + 1 }, (_, index) => start_line + index);
      const source = numbers.map((line) => `source ${line} ${text.replaceAll("\n", " ")}`);
      const cleaned = numbers.map((line) => `cleaned ${line}\n`).join("");
      return { windows: [{ file, start_line, text: cleaned, source, changed: [12] }], note: text };
    }),
  };
  const trace = results.flatMap(({ task_id, attempts }) =>
    attempts.flatMap((attempt) => [
      traceLine(
        { type: "attempt-started", task_id, attempt_id: attempt.attempt_id, model: null, container: "c" },
        null,
      ),
      traceLine({ type: "attempt-ended", task_id, attempt, files: {} }, null),
    ]),
  );
  return folderWith({ "slices.json": JSON.stringify(slicing), "trace.jsonl": `${trace.join("\n")}\n` });
}

/** One file, one finding and one task for each slice. */
export function largeRun(count: number, text = "plain"): RunResult {
  const { findings, results, disagreements } = sampleRun(text);
  const slices = Array.from({ length: count }, (_, index) => ({
    ...{ slice_id: `s${index + 1}`, file: `src/module-${index + 1}/index.js`, start_line: 1, end_line: 40 },
  }));
  const each = <Item>(items: Item[], which: (index: number) => number) =>
    slices.map(({ slice_id }, index) => ({ ...(items[which(index)] as Item), slice_id }));
  return sampleRun(text, {
    slices,
    inputs: slices.map(({ file }) => ({ file, lines: 120, bytes: 2000 })),
    results: each(results, (index) => index % results.length),
    findings: each(findings, () => 1).map((finding, index) => ({
      ...finding,
      citations: [{ file: slices[index]?.file ?? "", line: 12, text }],
    })),
    disagreements: each(disagreements, () => 0),
    unread: slices.map(({ file }) => ({ file, reason: text })),
    warnings: slices.map(() => text),
  });
}
