/**
 * How many bugs `fix` mends with a real model, and at what cost. Beside it stands one plain prompt to the same model.
 *
 *     npx tsx bench/fix.ts SET --ollama URL --model NAME --answers FILE
 *
 * SET has a folder for each bug: a project that fix-projects.ts has made, or one function in NAME/NAME.py, for which
 * `python3 -m unittest` fails. The plain prompt needs the second kind. Every answer is kept in FILE, so the command can
 * be stopped and run again.
 */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execJob, fix, run } from "../src/index.js";
import { keptAnswers } from "./kept-answers.js";
import { printTable, scratchFolder, share, sum } from "./measure.js";
import { modelCommand } from "./real-model.js";

const CHECK = "python3 -m unittest";

interface Outcome {
  mended: boolean;
  tokens: number;
  note?: string;
}

const command = modelCommand("Measures how many bugs are mended.")
  .argument("<set>", "a folder of folders, each with one bug")
  .requiredOption("--answers <file>", "where answers are kept, one a line")
  .option("--attempts <n>", "as for porthole fix", Number)
  .option("--minutes <n>", "ask nothing new after this time", Number, Number.POSITIVE_INFINITY)
  .parse();
const flags = command.opts<{
  ollama: string;
  model: string;
  leadModel?: string;
  answers: string;
  attempts?: number;
  minutes: number;
}>();
const [set = ""] = command.args;
const model = await keptAnswers(flags.ollama, flags.answers, flags.minutes);
const runsDir = scratchFolder();

function isOneFunction(path: string): boolean {
  return existsSync(join(path, `${basename(path)}.py`));
}

/** The answer's code is added to the end of the file, where it takes the function's place. */
async function plainPrompt(path: string): Promise<Outcome> {
  const file = `${basename(path)}.py`;
  const check = async (code: string) => {
    const script = `chmod u+w ${file}; printf '\\n%s\\n' "$0" >> ${file}; ${CHECK}`;
    const { results } = await run(execJob({ path, command: ["sh", "-c", script, code] }), { runsDir });
    return results[0]?.command;
  };
  const failure = (await check(""))?.stderr.match(/^\w*Error\b.*/m)?.[0];
  const content = `${readFileSync(join(path, file), "utf8")}\nThis function has a bug. Its test fails with: ${failure}\nReply with only the corrected function, in a code block, with no docstring.`;
  const options = { num_ctx: 8192, num_predict: 400, temperature: 0 };
  const body = JSON.stringify({
    model: flags.model,
    messages: [{ role: "user", content }],
    stream: false,
    shift: false,
    options,
  });
  const {
    message,
    prompt_eval_count = 0,
    eval_count = 0,
  } = await (await fetch(`${model.url}/api/chat`, { method: "POST", body })).json();
  const code = /```[^\n]*\n(.*?)(```|$)/s.exec(message?.content)?.[1] ?? message?.content;
  return { mended: code !== undefined && (await check(code))?.exit_code === 0, tokens: prompt_eval_count + eval_count };
}

async function withPorthole(path: string): Promise<Outcome> {
  const own = existsSync(`${path}.check`) ? readFileSync(`${path}.check`, "utf8") : undefined;
  const how = isOneFunction(path) ? { check: CHECK } : { check: own, install: true };
  const terms = { path, ...how, attempts: flags.attempts };
  const models = { ollama: [model.url], workerModel: flags.model, leadModel: flags.leadModel ?? flags.model };
  // Once a question has gone unanswered, the later ones would not be those of a whole run.
  const [stop, unanswered] = [new AbortController(), model.unanswered()];
  const onEvent = () => model.unanswered() > unanswered && stop.abort();
  const { fix: report, usage } = await fix(terms, { ...models, runsDir, onEvent, signal: stop.signal });
  const note = report?.tries.map(({ way, rule }) => `${way}: ${rule ?? "accepted"}`).join("; ");
  return { mended: report?.outcome === "fixed", tokens: usage.prompt_tokens + usage.output_tokens, note };
}

const bugs = readdirSync(set, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => join(set, name));
const ways = { ...(bugs.every(isOneFunction) && { "One plain prompt": plainPrompt }), "porthole fix": withPorthole };
const rows = [];
for (const [way, mend] of Object.entries(ways)) {
  const outcomes: Outcome[] = [];
  for (const bug of bugs) {
    const unanswered = model.unanswered();
    const outcome = await mend(bug);
    const isWhole = model.unanswered() === unanswered;
    if (isWhole) outcomes.push(outcome);
    console.error(`${way}, ${basename(bug)}: ${isWhole ? JSON.stringify(outcome) : "not finished"}`);
  }
  const tokens = Math.round(sum(outcomes.map(({ tokens }) => tokens)) / (outcomes.length || 1));
  rows.push([way, share(outcomes, ({ mended }) => mended), tokens, bugs.length - outcomes.length]);
}
printTable([`Of ${bugs.length} bugs`, "Mended", "Tokens a bug", "Not finished"], rows);
model.close();
