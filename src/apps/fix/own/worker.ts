// porthole's own worker. It starts with the cheapest thing that may work, and spends more only when that is refused.

import { failing } from "../../../contract/tally.js";
import { clip } from "../../../contract/text.js";
import { redact } from "../../../material/redact.js";
import type { Completion, Conversation, Refusal, Turn } from "../../../models/serve/conversation.js";
import type { Workspace } from "../../../workspace/workspace.js";
import { isCode, isTest } from "../file-kinds.js";
import { type CheckRun, isProgress } from "../proof/tallies.js";
import type { Sources } from "../sources.js";
import type { Assignment, Effort, RefusedPatch, Worker } from "../worker.js";
import { codeBlocks, editsIn } from "./edits.js";
import { complaintIn, explainPrompt, mendPrompt, type Question, rewritePrompt, shellPrompt } from "./prompts.js";
import type { SuspectLine } from "./spectrum.js";
import { findSuspects, inPages, linesOf, type Piece } from "./suspects.js";

const MAX_HINTED_TESTS = 20;
const MAX_HINT_CHARS = 4000;
/** With its answer, this fits the default context. */
const STRONGER_CHARS = 12_000;
const SHELL_STEPS = 12;
const SHELL_SECONDS = 120;
const SHELL_OUTPUT_CHARS = 1500;

/** A question that was asked before is worth asking again only with some chance in the answer. */
const AGAIN_TEMPERATURE = 0.8;

export interface Models {
  usual: string;
  stronger?: string;
  ask(model: string, conversation: Conversation, attemptId: string): Promise<Completion | Refusal>;
}

type Step = { way: "mend" | "explain" | "rewrite"; page: number } | { way: "stronger" | "shell" };

interface Situation {
  /** Of this try, from 1. */
  number: number;
  attempts: number;
  pages: number;
  hasStronger: boolean;
  /** The last try changed nothing, or was already told why the one before it had failed. */
  isStuck: boolean;
  /** The likeliest suspect is short, and says what it is for. */
  canRewrite: boolean;
}

/** Where one prompt shows all the suspects, only the question changes. Where it cannot, the suspects do too. */
export function stepFor({ number, attempts, pages, hasStronger, isStuck, canRewrite }: Situation): Step {
  if (pages === 0 || (number === attempts && attempts > 3)) return { way: "shell" };
  if (hasStronger && number > 1 && number === (attempts > 3 ? attempts - 1 : attempts)) return { way: "stronger" };
  if (pages === 1) return { way: number === 1 ? "mend" : isStuck ? "rewrite" : "explain", page: 0 };

  // After the first two pages, the likeliest suspects are asked about in other ways.
  const detour = canRewrite ? (["explain", "rewrite"] as const) : (["explain"] as const);
  const way = detour[number - 3];
  if (way) return { way, page: 0 };
  const shown = number - 1 - (number > 2 ? detour.length : 0);
  return { way: shown < pages ? "mend" : "explain", page: shown % pages };
}

export class OwnWorker implements Worker {
  /** The project with the changes that have helped so far, and how the check fails on it. */
  #state: Pick<Assignment, "sources" | "before"> & { ran?: readonly SuspectLine[] };
  #kept = new Map<string, string>();
  #tried = new Map<string, string>();
  #number = 0;
  #attemptId = "";
  #lastStep: Step | undefined;
  readonly #asked = new Set<string>();

  constructor(
    private readonly assignment: Assignment,
    private readonly attempts: number,
    private readonly models: Models,
    ran: readonly SuspectLine[],
  ) {
    this.#state = { ...assignment, ran };
  }

  async attempt(box: Workspace, last: RefusedPatch | undefined, attemptId: string): Promise<Effort> {
    this.#attemptId = attemptId;
    const hasHelped = this.#keepProgress(last);
    const { sources, before, ran } = this.#state;
    const { task, check, checkFiles } = this.assignment;
    const judges = (path: string) => isTest(path) || checkFiles.has(path);
    const scripts = [...checkFiles].filter(isCode).map((path) => clip(sources.get(path) ?? "", MAX_HINT_CHARS));
    const hints = [...failing(before.tally).slice(0, MAX_HINTED_TESTS), task ?? "", check, ...scripts];
    const suspects = findSuspects({ output: before.output, hints, isTest: judges, ran }, sources);
    const complaintOf = ({ output }: CheckRun) => complaintIn(output, sources, judges);
    const pages = inPages(suspects, sources);
    const { usual, stronger } = this.models;
    const lastWay = this.#lastStep?.way;
    const isStuck = lastWay === "explain" || (lastWay === "mend" && last?.rule === "no-change");
    const situation = { attempts: this.attempts, pages: pages.length, hasStronger: stronger !== undefined, isStuck };
    const anew = suspects[0] && rewritePrompt({ task, pieces: pages[0] ?? [], sources }, suspects[0]);
    const planned = stepFor({ ...situation, canRewrite: anew !== undefined, number: ++this.#number });
    const step: Step = hasHelped && "page" in planned ? { way: "mend", page: 0 } : planned;
    const pieces = "page" in step ? (pages[step.page] ?? []) : asManyAsFit(pages.flat(), sources);
    const lastTry = last && !hasHelped && !turnsThePage(this.#lastStep, step) ? describe(last, complaintOf) : undefined;
    const question = { task, pieces, sources, complaint: complaintOf(before), lastTry };

    this.#lastStep = step;
    this.#tried = new Map();
    await writeAll(box, this.#kept);
    if (step.way === "shell") return this.#useShell(box, question, stronger ?? usual);
    const model = step.way === "stronger" ? (stronger ?? usual) : usual;
    const rewrite = step.way === "rewrite" && anew;
    const prompt = rewrite || (step.way === "mend" ? mendPrompt(question) : explainPrompt(question));
    const way = rewrite ? `wrote ${suspects[0]?.name} anew` : `read ${clip(pieces.map(nameOf).join(", "), 100)}`;

    const reply = await this.#ask(model, [{ role: "user", content: prompt }], answerTokens(pieces, sources));
    if ("refused" in reply) return { way, model, problem: reply.message };
    // A function that was cut off would replace a whole one.
    this.#tried = editsIn(reply.cut_off ? withoutOpenBlock(reply.text) : reply.text, pieces, sources);
    await writeAll(box, this.#tried);
    return { way, model, problem: reply.cut_off ? "The answer was too long, and was cut off." : undefined };
  }

  /** A change that mends some tests and breaks none is built on, since there may be several bugs. */
  #keepProgress(last: RefusedPatch | undefined): boolean {
    if (last?.rule !== "still-fails" || !last.after || this.#tried.size === 0) return false;
    if (!isProgress(this.#state.before, last.after)) return false;
    this.#kept = new Map([...this.#kept, ...this.#tried]);
    this.#state = { sources: new Map([...this.#state.sources, ...this.#tried]), before: last.after };
    return true;
  }

  async #useShell(box: Workspace, question: Question, model: string): Promise<Effort> {
    const effort = { way: "used the shell", model };
    const turns: Turn[] = [{ role: "user", content: shellPrompt(question, this.assignment.check) }];
    const commands = new Set<string>();
    while (commands.size < SHELL_STEPS) {
      const reply = await this.#ask(model, turns, 400);
      if ("refused" in reply) return { ...effort, problem: reply.message };
      const command = /^[ \t]*```(sh|bash|shell)?$/m.test(reply.text) && codeBlocks(reply.text)[0]?.join("\n");
      if (!command || commands.has(command)) break;
      commands.add(command);
      const { exit_code, stdout, stderr } = await box.exec(["sh", "-c", command], { timeoutSeconds: SHELL_SECONDS });
      const output = clip(redact(stdout + stderr).text, SHELL_OUTPUT_CHARS);
      turns.push(
        { role: "assistant", content: `\`\`\`sh\n${command}\n\`\`\`` },
        { role: "user", content: `${output}\nExit code ${exit_code}.` },
      );
    }
    return effort;
  }

  #ask(model: string, turns: readonly Turn[], answer_tokens: number): Promise<Completion | Refusal> {
    const key = JSON.stringify([model, turns]);
    const chance = this.#asked.has(key) ? { temperature: AGAIN_TEMPERATURE, seed: this.#number } : { temperature: 0 };
    this.#asked.add(key);
    const redacted = turns.map((turn) => ({ ...turn, content: redact(turn.content).text }));
    return this.models.ask(model, { turns: redacted, answer_tokens, ...chance }, this.#attemptId);
  }
}

/** A small model that is told of a change to code that it cannot see goes on about that code. */
function turnsThePage(from: Step | undefined, to: Step): boolean {
  return from !== undefined && "page" in from && "page" in to && from.page !== to.page;
}

async function writeAll(box: Workspace, files: ReadonlyMap<string, string>): Promise<void> {
  for (const [path, text] of files) await box.write(path, text);
}

/** Only the lines that were tried, since a small model copies a whole function that it is shown. */
function describe({ diff, after, reason }: RefusedPatch, complaintOf: (run: CheckRun) => string): string | undefined {
  const added = diff.match(/(?<=^\+(?!\+\+ )).*\S.*/gm)?.map((line) => line.trim());
  if (!added) return undefined;
  const why = after && after.exit_code !== 0 ? complaintOf(after).replace(/^.*\n(?=.*(Error|Exception))/, "") : reason;
  return `This change was tried, and is wrong:\n${clip(added.join("\n"), 200)}\nIt gave: ${clip(why, 300)}`;
}

function asManyAsFit(pieces: readonly Piece[], sources: Sources): Piece[] {
  let room = STRONGER_CHARS;
  return pieces.filter((piece) => {
    room -= linesOf(piece, sources).join("\n").length;
    return room >= 0;
  });
}

/** Room to repeat the code that is shown, and to say a little beside it. */
function answerTokens(pieces: readonly Piece[], sources: Sources): number {
  const longest = Math.max(...pieces.map((piece) => linesOf(piece, sources).join("\n").length));
  return 300 + Math.ceil(longest / 3);
}

function withoutOpenBlock(text: string): string {
  const fences = [...text.matchAll(/^[ \t]*```/gm)];
  return fences.length < 2 ? "" : text.slice(0, fences.length % 2 === 1 ? fences.at(-1)?.index : undefined);
}

function nameOf({ path, name }: Piece): string {
  return name ? `${name} in ${path}` : path;
}
