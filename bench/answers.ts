/**
 * How often triage's summary names a labelled line as the cause, on one log from each of several repositories (see
 * cases.ts). Beside it stand the host's cause alone, and the same model given the end of the log.
 *
 *     npx tsx bench/answers.ts SET --ollama URL --model NAME --answers FILE
 *
 * Each answer is added to FILE as it comes, and is never asked for again. So the command can be stopped and run again.
 */

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { logSlicer } from "../src/apps/triage/slicer.js";
import { numbered } from "../src/contract/protocol.js";
import { linesOf } from "../src/contract/slice.js";
import { dryRun, run, triageJob } from "../src/index.js";
import { modelAt } from "../src/models/connect.js";
import { choice, object, text } from "../src/models/schemas.js";
import { type Case, casesIn, isLabelled } from "./cases.js";
import { printTable, share, sum } from "./measure.js";
import { modelCommand, runOptions } from "./real-model.js";

interface Answer {
  /** The one line that it gives as the cause. */
  line: number | undefined;
  said: string;
  /** Absent if the question was not worth asking. */
  tokens?: number;
  seconds?: number;
}

const command = modelCommand("Measures how often triage names the cause.")
  .argument("<set>", "a folder with cases.jsonl")
  .requiredOption("--answers <file>", "where answers are kept, one a line")
  .option("--logs <n>", "how many logs, each from another repository", Number, 20)
  .option("--tail-lines <n>", "how much of a log's end the model gets", Number, 30)
  .option("--minutes <n>", "ask nothing new after this time; 0 only prints the table", Number, Number.POSITIVE_INFINITY)
  .parse();
const flags = command.opts<{
  ollama: string;
  model: string;
  answers: string;
  logs: number;
  tailLines: number;
  minutes: number;
}>();
const [set = ""] = command.args;

/** The first log of each repository, from repositories that are evenly spread over the set. */
function sample(cases: readonly Case[]): Case[] {
  const repositoryOf = ({ id }: Case) => id.split("/failed/")[0];
  const firsts = cases.filter((log) => log === cases.find((other) => repositoryOf(other) === repositoryOf(log)));
  const count = Math.min(flags.logs, firsts.length);
  return Array.from({ length: count }, (_, index) => firsts[Math.floor((index * firsts.length) / count)] ?? []).flat();
}

async function askHost(path: string): Promise<Answer> {
  const started = Date.now();
  const { likely_cause } = await dryRun(triageJob({ paths: [path] }));
  return {
    line: likely_cause?.line,
    said: likely_cause?.text ?? "",
    tokens: 0,
    seconds: (Date.now() - started) / 1000,
  };
}

async function askPorthole(path: string): Promise<Answer> {
  const { cause, summary, usage, results } = await run(triageJob({ paths: [path] }), runOptions(flags));
  const failed = results.find(({ attempts }) => attempts.every(({ outcome }) => outcome === "failed"));
  if (failed) throw new Error(`${path} got no answer: ${failed.reason}`);
  const tokens = usage.prompt_tokens + usage.output_tokens;
  return { line: cause?.line, said: summary, tokens, seconds: usage.ms / 1000 };
}

/** The tail is cleaned and redacted as a window is. If it holds no labelled line, any answer would be wrong. */
async function askTail(path: string, log: Case): Promise<Answer> {
  const slicer = logSlicer({ paths: [path] });
  const [input] = (await slicer.slice({})).inputs;
  if (!input) throw new Error(`${path} cannot be read`);
  const window = await slicer.read(input, { start_line: input.lines - flags.tailLines + 1, end_line: input.lines });
  const lines = linesOf(window);
  const numbers = lines.flatMap((line, index) => (line.trim() ? `${window.start_line + index}` : []));
  if (!numbers.some((number) => isLabelled(log, Number(number))))
    return { line: undefined, said: "Not asked: the tail holds no labelled line." };
  const question =
    'This is the end of a failed build\'s log. Reply with JSON: in "line" the number of the line that shows the cause, and in "cause" one sentence.';
  const reply = await modelAt({ api: "ollama", url: flags.ollama }).chat({
    model: flags.model,
    messages: [{ role: "user", content: `${numbered(lines, window.start_line)}\n\n${question}` }],
    format: object({ line: choice(numbers), cause: text(200) }),
    context_tokens: 8192,
    answer_tokens: 200,
  });
  if ("fault" in reply) throw new Error(reply.reason);
  const { prompt_tokens, output_tokens, ms } = reply.usage;
  const line = reply.cut_off ? undefined : Number(JSON.parse(reply.text).line);
  return { line, said: reply.text, tokens: prompt_tokens + output_tokens, seconds: ms / 1000 };
}

const ways = {
  "The host alone": askHost,
  [`Triage with ${flags.model}`]: askPorthole,
  [`${flags.model} on the last ${flags.tailLines} lines`]: askTail,
};
const logs = sample(casesIn(set));
const stored = existsSync(flags.answers) ? readFileSync(flags.answers, "utf8").split("\n").filter(Boolean) : [];
const answers: (Answer & { way: string; id: string })[] = stored.map((line) => JSON.parse(line));
const answerFor = (way: string, log: Case) => answers.find((answer) => answer.way === way && answer.id === log.id);
const deadline = Date.now() + flags.minutes * 60_000;

for (const [way, ask] of Object.entries(ways)) {
  for (const log of logs) {
    if (answerFor(way, log) || Date.now() >= deadline) continue;
    const answer = { way, id: log.id, ...(await ask(join(set, log.input), log)) };
    answers.push(answer);
    appendFileSync(flags.answers, `${JSON.stringify(answer)}\n`);
    console.error(`${way}, ${log.id}: line ${answer.line}, ${answer.tokens ?? 0} tokens, ${answer.seconds ?? 0} s`);
  }
}

printTable(
  [`Of ${logs.length} logs`, "The cause is a labelled line", "Mean tokens", "Mean seconds"],
  Object.keys(ways).map((way) => {
    const done = logs.flatMap((log) => {
      const answer = answerFor(way, log);
      return answer ? { ...answer, right: isLabelled(log, answer.line ?? 0) } : [];
    });
    const mean = (field: "tokens" | "seconds") => {
      const spent = done.flatMap((one) => one[field] ?? []);
      return Math.round(sum(spent) / (spent.length || 1));
    };
    return [way, share(done, ({ right }) => right), mean("tokens"), mean("seconds")];
  }),
);
