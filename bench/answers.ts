/**
 * How good triage's answers are on a labelled set (see cases.ts), beside the same model given the last 200 lines in one prompt:
 *
 *     npx tsx bench/answers.ts SET --ollama URL --model NAME
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { numbered } from "../src/contract/protocol.js";
import { linesOf } from "../src/contract/slice.js";
import { type RunResult, run, triageJob } from "../src/index.js";
import { chat } from "../src/models/chat.js";
import { ollamaAt } from "../src/models/client.js";
import { choice, object, text } from "../src/models/schemas.js";
import { logSlicer } from "../src/slicers/logs/index.js";
import { type Case, casesIn, isLabelled, linesFrom } from "./cases.js";
import { printTable, share, sum } from "./measure.js";
import { modelCommand, runOptions } from "./real-model.js";

/** What either way said of one log. */
interface Account {
  lines: number[];
  summary: string;
  tokens: number;
  seconds: number;
}

const TAIL_LINES = 200;
const PLAN_TOP = 3;

const command = modelCommand("Measures the quality of triage's answers.")
  .argument("<set>", "a folder with cases.jsonl")
  .option("--max-lines <n>", "lines in all windows together", Number, 100)
  .parse();
const flags = command.opts<{ ollama: string; model: string; every: number; maxLines: number }>();
const [set = ""] = command.args;
const options = runOptions(flags);

async function triage(log: Case) {
  const result = await run(triageJob({ paths: [join(set, log.input)], maxLines: flags.maxLines }), options);
  const { usage, summary, findings, results } = result;
  const lines = findings.flatMap(({ citations }) => citations.map(({ line }) => line));
  const account = { lines, summary, tokens: usage.prompt_tokens + usage.output_tokens, seconds: usage.ms / 1000 };
  const outcomes = results.map(({ attempts }) => attempts.map(({ outcome }) => outcome));
  const onLabel = findings.map(({ citations }) => citations.some(({ line }) => isLabelled(log, line)));
  return { ...account, outcomes, onLabel, rejections: rejectionsIn(result, log) };
}

/** A rejected answer that cites a labelled line may have been valid. Each is printed, to be read. */
function rejectionsIn({ run_id, results }: RunResult, log: Case) {
  const rejected = results.flatMap(({ attempts }) => attempts).filter(({ outcome }) => outcome === "rejected");
  return rejected.map(({ attempt_id, reason }) => {
    const { answer } = JSON.parse(
      readFileSync(join(`${options.runsDir}`, run_id, "workers", attempt_id, "verdict.json"), "utf8"),
    );
    const cited = [...answer.text.matchAll(/:(\d+)"/g)].map(([, line]) => Number(line));
    return { reason, answer: answer.text, citesLabel: cited.some((line) => isLabelled(log, line)) };
  });
}

/** The tail is cleaned as a window is. Where it does not fit the model's context, it is shortened until it does. */
async function tail(log: Case): Promise<Account & { shown: number }> {
  const slicer = logSlicer({ paths: [join(set, log.input)] });
  const [input] = (await slicer.slice({})).inputs;
  if (!input) throw new Error(`${log.input} cannot be read`);
  for (let shown = Math.min(TAIL_LINES, input.lines); shown > 0; shown = Math.floor(shown * 0.8)) {
    const window = await slicer.read(input, { start_line: input.lines - shown + 1, end_line: input.lines });
    const lines = linesOf(window);
    const question = "This is the end of a failed build's log. What failed, and why? Cite the lines that show it.";
    const evidence = {
      type: "array",
      items: choice(lines.map((_, index) => `${window.start_line + index}`)),
      minItems: 1,
      maxItems: 3,
    };
    const reply = await chat(ollamaAt(flags.ollama), {
      model: flags.model,
      messages: [{ role: "user", content: `${numbered(lines, window.start_line)}\n\n${question} Reply with JSON.` }],
      format: object({ what_happened: text(500), likely_cause: text(400), evidence }),
      context_tokens: 8192,
      answer_tokens: 600,
    });
    if ("fault" in reply && reply.fault === "prompt-too-long") continue;
    if ("fault" in reply) throw new Error(reply.reason);
    const { prompt_tokens, output_tokens, ms } = reply.usage;
    const cited = reply.cut_off ? [] : JSON.parse(reply.text).evidence.map(Number);
    return { shown, lines: cited, summary: reply.text, tokens: prompt_tokens + output_tokens, seconds: ms / 1000 };
  }
  throw new Error(`no line of ${log.input} fits the model's context`);
}

/** The labelled lines in the first few slices, in each order. A budget of one token ends the run after its plan. */
async function orders(log: Case) {
  let planned: string[] = [];
  const job = { ...triageJob({ paths: [join(set, log.input)] }), budget: { tokens: 1 } };
  const { slices } = await run(job, {
    ...options,
    onEvent(event) {
      if (event.type === "planned") planned = event.order;
    },
  });
  const held = (order: string[]) => {
    const first = slices.filter(({ slice_id }) => order.slice(0, PLAN_TOP).includes(slice_id));
    const lines = first.flatMap(({ start_line, end_line }) => linesFrom(start_line, end_line));
    return lines.filter((line) => isLabelled(log, line)).length;
  };
  return { lead: held(planned), scanner: held(slices.map(({ slice_id }) => slice_id)) };
}

const rows = [];
for (const log of casesIn(set).filter((_, index) => index % flags.every === 0)) {
  rows.push({ log, porthole: await triage(log), tail: await tail(log), orders: await orders(log) });
  console.error(JSON.stringify(rows.at(-1)));
}

const outcomes = rows.flatMap(({ porthole }) => porthole.outcomes);
const rejections = rows.flatMap(({ porthole }) => porthole.rejections);
const termed = rows.filter(({ log }) => log.must_mention?.length);
const both = (measure: (way: "porthole" | "tail") => string | number) => [measure("porthole"), measure("tail")];
const named = (log: Case, { summary }: Account) =>
  log.must_mention?.some((term) => summary.toLowerCase().includes(term.toLowerCase()));
printTable(
  [`${flags.model}, ${rows.length} logs`, "porthole", `Last ${TAIL_LINES} lines`],
  [
    ["Slices accepted at the first try", share(outcomes, ([first]) => first === "accepted"), ""],
    ["Accepted after escalation", share(outcomes, (tries) => tries.length > 1 && tries.includes("accepted")), ""],
    ["Rejected answers that cite a labelled line", share(rejections, ({ citesLabel }) => citesLabel), ""],
    [
      "Findings that cite a labelled line",
      share(
        rows.flatMap(({ porthole }) => porthole.onLabel),
        Boolean,
      ),
      "",
    ],
    [
      "Logs in which a labelled line is cited",
      ...both((way) => share(rows, (row) => row[way].lines.some((line) => isLabelled(row.log, line)))),
    ],
    ["Summaries that name a term of the cause", ...both((way) => share(termed, (row) => named(row.log, row[way])))],
    ["Tokens a log", ...both((way) => Math.round(sum(rows.map((row) => row[way].tokens)) / rows.length))],
    ["Seconds a log", ...both((way) => Math.round(sum(rows.map((row) => row[way].seconds)) / rows.length))],
  ],
);
const [lead, scanner] = [sum(rows.map(({ orders }) => orders.lead)), sum(rows.map(({ orders }) => orders.scanner))];
console.log(
  `\nLabelled lines in the first ${PLAN_TOP} slices: ${lead} in the lead's order, ${scanner} in the scanner's.`,
);
for (const { reason, answer } of rejections) console.log(`\nRejected: ${reason}\n${answer}`);
