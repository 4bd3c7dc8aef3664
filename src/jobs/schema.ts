// A job, as a file holds it. The descriptions reach editors through schema/job.schema.json.
import * as z from "zod";
import { TOOLS } from "../contract/contract.js";
import { SEVERITIES } from "../contract/severity.js";

const text = z.string().trim().min(1);
const count = z.int().min(1);
const seconds = z
  .number()
  .positive()
  .max(86_400 * 7);
const argv = z.array(z.string(), "Give the program and its arguments as a list, such as [sh, -c, 'wc -l *']").min(1);
const name = z.string().regex(/^[a-zA-Z][\w-]{0,39}$/, "Use up to 40 letters, digits, - and _, starting with a letter");
const scalar = z.union([z.string(), z.number(), z.boolean()]);

const sliceRef = z.strictObject({ file: text, start_line: count.optional(), end_line: count.optional() });

const slices = z.discriminatedUnion("by", [
  z.strictObject({ by: z.literal("file") }),
  z.strictObject({ by: z.literal("directory"), depth: count.optional() }),
  z.strictObject({ by: z.literal("all") }),
  z.strictObject({ by: z.literal("lines"), lines: count.optional(), overlap: z.int().min(0).optional() }),
  z.strictObject({ by: z.literal("list"), list: z.array(z.union([sliceRef, z.array(sliceRef).min(1)])).min(1) }),
  z.strictObject({
    by: z.literal("signal"),
    baseline: text.optional(),
    max_lines: count.optional(),
    brief: z
      .boolean()
      .optional()
      .describe("Fold routine lines, and read a slice far below the likely cause only if the others show nothing."),
    since: text.optional(),
    until: text.optional(),
    timezone: text.optional(),
    window_chars: z.int().min(200).optional(),
  }),
  z.strictObject({
    by: z.literal("change"),
    diff: text.optional(),
    window_chars: z.int().min(200).optional(),
    ignore_rules: z.array(text).optional().describe("Rules whose findings are dropped. A * stands for any text."),
    run: name.optional().describe("A watched command that gets both commits whole. Only what is new is reported."),
  }),
]);

export const workerSchema = z.strictObject({
  name,
  role: z.enum(["explore", "plan", "code-review"]).optional().describe("A ready-made task, tools and output."),
  task: text.optional().describe("What a model is asked to do. With a role, it adds to the role's task."),
  command: argv.optional().describe("Runs with no model. Its stdout is its result."),
  prepare: text.optional().describe("A shell script that runs before the command."),
  tally: z.boolean().optional().describe("Count the tests that the command's output reports."),
  exit_codes: z
    .union([z.literal("any"), z.array(z.int().min(0).max(255)).min(1)], 'Give a list such as [0, 1], or "any"')
    .optional()
    .describe("Those with which the command's output is a result. The default is [0]."),
  workspace: z.boolean().optional().describe("Work in a writable copy of the exact files, not on redacted text."),
  watch: z.boolean().optional().describe("Report what the command did, as findings. It implies a workspace."),
  env: z
    .record(
      z.string().regex(/^[^=\0]+$/, "A variable's name is not empty, and has no = in it"),
      scalar.transform(String).pipe(z.string().regex(/^[^\0]*$/, "A variable cannot hold a NUL")),
    )
    .optional()
    .describe("Variables for the programs that the worker runs."),
  tools: z.array(z.enum(TOOLS)).optional(),
  image: text.optional().describe('Any Linux image, or "toolchain".'),
  sealed: z.boolean().optional().describe("Use the relay, even with no shell, command or image."),
  model: text.default("worker").describe('A role ("worker", "lead", "reviewer") or the name of a model.'),
  output: z
    .union(
      [z.enum(["finding", "findings", "answer", "sarif"]), z.record(z.string(), z.unknown())],
      'Give a JSON Schema, or "finding", "findings", "answer" or "sarif"',
    )
    .optional(),
  criteria: z.array(text).default([]).describe("What makes a good answer. The worker and its reviewer both see these."),
  constraints: z
    .strictObject({
      max_words: count.optional(),
      flow: z
        .boolean()
        .optional()
        .describe("A finding must cite where an input comes from, and then where it is used."),
    })
    .default({}),
  budget: z
    .strictObject({
      seconds,
      steps: count.max(50),
      tokens: count,
      answer_tokens: count,
      memory_mb: z.int().min(32),
      scratch_mb: count,
      cpus: z.number().min(0.01).max(1024),
      processes: z.int().min(32),
    })
    .partial()
    .default({})
    .describe("For one attempt."),
  hint: z.boolean().optional().describe("Neither its findings nor its failures change the exit code."),
  on_failure: z.enum(["retry", "partial", "fail"]).default("retry"),
  checks: z
    .array(z.strictObject({ command: argv }))
    .default([])
    .describe("Each gets the result on stdin, in its own container."),
  second_opinion: z
    .union([z.boolean(), z.enum(SEVERITIES)])
    .default(false)
    .describe("Have another model review every result, or those from a severity up."),
  scope: z.array(text).default([]).describe("Other inputs that the context tool may read, as .gitignore patterns."),
  delegation: z.strictObject({ depth: count.max(3).default(1), children: count.max(32).default(8) }).prefault({}),
  after: z.array(name).default([]).describe("Workers whose accepted results on the same slice this one gets."),
  when: z
    .record(z.string(), z.union([scalar, z.array(scalar)]))
    .default({})
    .describe('Values that earlier results must have, by "worker.field".'),
  match: z
    .strictObject({ files: z.array(text), text, programs: z.boolean() })
    .partial()
    .optional()
    .describe(
      "Takes only slices with a file that fits a .gitignore pattern, text that fits a regular expression, or a program.",
    ),
});

export const jobSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, "This porthole reads version 1; write `version: 1`"),
  name: name.default("job"),
  inputs: z.array(z.string().min(1)).describe("Files, folders and globs, relative to the job file."),
  ignore: z.array(text).default([]).describe("Patterns as in .gitignore."),
  ignore_files: z
    .boolean()
    .optional()
    .describe(
      "True for inputs that you trust: their own .gitignore and .portholeignore files then hide what they name.",
    ),
  slices: slices.default({ by: "file" }),
  workers: z.array(workerSchema).min(1),
  plan: z.boolean().default(false).describe("Let the lead's model order the slices."),
  summary: text.optional().describe("What the lead's model is to say about the findings."),
  budget: z.strictObject({ tokens: count, seconds }).partial().default({}).describe("For the whole run."),
  recovery: z
    .strictObject({ retries: z.int().min(0).max(10).default(1), diagnose: z.boolean().default(false) })
    .prefault({}),
  straggler_seconds: seconds.optional().describe("How long a slice's other workers get once the first has finished."),
  fail_on: z.enum(SEVERITIES).optional(),
});

export type JobData = z.output<typeof jobSchema>;
export type WorkerData = z.output<typeof workerSchema>;
