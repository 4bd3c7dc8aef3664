// What a reader needs of stored data before it can walk it. Other fields pass, since more may be added.
import * as z from "zod";
import { SEVERITIES } from "../contract/severity.js";

const text = z.string();
const number = z.number();
const texts = z.array(text);
const files = z.record(text, text);
const severity = z.enum(SEVERITIES);
const status = z.enum(["complete", "incomplete", "interrupted"]);
const citations = z.array(z.object({ file: text, line: number, text }));
const span = z.object({ file: text, start_line: number, end_line: number });
const tokens = { prompt_tokens: number, output_tokens: number };
const inputs = z.array(
  z.object({ file: text, path: text.optional(), member: text.optional(), lines: number, bytes: number }),
);
const unread = z.array(z.object({ file: text, reason: text }));
const frame = { file: text, start_line: z.int().min(1), source: texts.optional(), changed: z.array(number).optional() };

/** Ids become paths, and are printed as they are. */
const ID = String.raw`\w[\w.-]*`;
const id = text.regex(new RegExp(`^${ID}$`));
const attemptId = text.regex(new RegExp(String.raw`^${ID}/\d+$`));

const attempt = z.object({
  attempt_id: attemptId,
  model: text.nullable(),
  outcome: z.enum(["accepted", "rejected", "failed"]),
  cause: text.nullable(),
  reason: text.nullable(),
  tokens: number,
  ms: number,
  receipt: z.object({ window_sha256: text, image: text }),
});

const place = { task_id: id, parent_id: id.nullable(), slice_id: id, worker: id };

const task: z.ZodType = z.object({
  ...place,
  accepted: z.boolean(),
  reason: text.nullable(),
  attempts: z.array(attempt),
  citations,
  children: z.array(z.lazy(() => task)),
});

export const SHAPES = {
  manifest: z.object({
    format: z.literal(1),
    run_id: id,
    started: z.iso.datetime(),
    job: z.object({ definition: z.record(text, z.unknown()), directory: text, has_code: z.boolean() }),
    /** Those that a resumed run takes over. None of them weakens isolation. */
    options: z.record(text, z.unknown()),
  }),
  slicing: z.object({
    slices: z.array(z.object({ windows: z.array(z.object({ ...frame, text })), traces: texts.optional() })),
    inputs,
    unread,
    findings: z.array(z.object({ rule: text, severity, finding: text, file: text, line: number, text })).optional(),
    notes: texts.optional(),
  }),
  briefing: z.object({
    slice_id: id,
    contract: z.object({ worker: id, output: z.record(text, z.unknown()).optional() }),
    told: texts,
    windows: z.array(z.object({ ...frame, name: text })),
  }),
  outcome: z.object({
    attempt,
    answer: z.object({ text, cut_off: z.boolean() }).optional(),
    granted: z.array(z.object({ ...frame, name: text, text })),
  }),
  result: z.object({
    run_id: id,
    job: text,
    status,
    summary: text,
    slices: z.array(span.extend({ slice_id: id, windows: z.array(span).optional() })),
    results: z.array(task),
    findings: z.array(
      z.object({
        fingerprint: text,
        rule: text,
        severity,
        finding: text,
        citations,
        slice_id: id.nullable(),
        workers: texts,
      }),
    ),
    disagreements: z.array(z.object({ slice_id: id, positions: z.array(z.object({ by: text, says: text })) })),
    inputs,
    unread,
    notes: texts,
    warnings: texts,
    usage: z.object({ calls: number, ms: number, ...tokens }),
    digest: text,
  }),
};

const envelope = z.object({ type: text, time: z.iso.datetime(), prev: text.nullable(), files: files.optional() });

const EVENTS: Record<string, z.ZodType> = {
  "run-started": z.object({ job: text, slices: number, tasks: number, files }),
  warning: z.object({ message: text }),
  "task-started": z.object(place),
  "attempt-started": z.object({ task_id: id, attempt_id: attemptId, model: text.nullable() }),
  "model-call": z.object({ attempt_id: attemptId.nullable(), role: text, model: text, ...tokens }),
  "attempt-ended": z.object({ task_id: id, attempt, files }),
  "task-ended": z.object({ task, files }),
  "run-ended": z.object({ status, result_sha256: text }),
};

export function isEvent(value: unknown): boolean {
  const type = envelope.safeParse(value).data?.type;
  return type !== undefined && (!Object.hasOwn(EVENTS, type) || EVENTS[type]?.safeParse(value).success === true);
}
