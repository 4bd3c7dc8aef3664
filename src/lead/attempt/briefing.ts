import type { Formats, Prompt, Work } from "../../contract/frames.js";
import type { Slice } from "../../contract/slice.js";
import type { Staging } from "../../material/stage.js";
import type { Settings } from "../../options/settings.js";
import type { Standard } from "../../validator/checks.js";
import type { Task } from "../context.js";
import { closingPrompt, openingPrompt, systemPrompt } from "../prompts.js";
import { formatsFor } from "./formats.js";

/** A worker that can open files is shown them whole only up to about half of its context. */
const SHOWN_CHARS_PER_TOKEN = 1.5;

/** No ordinary text packs more into a token. Ollama has the last word on anything below it. */
const MOST_CHARS_PER_TOKEN = 8;

/** How many times over the files fill the model's context, at the least. */
export function leastOverflow(task: Task, settings: Settings): number {
  return promptFor(task, settings)?.show_files
    ? charsIn(task.slice) / MOST_CHARS_PER_TOKEN / settings.contextTokens
    : 0;
}

function charsIn({ windows }: Slice): number {
  return windows.reduce((sum, { text, binary }) => sum + (binary ? 0 : text.length), 0);
}

/** Undefined for a command. */
export function promptFor(task: Task, settings: Settings): Prompt | undefined {
  const { contract } = task.worker;
  if (contract.command) return undefined;
  const canOpen = contract.tools.some((tool) => tool !== "context");
  const fits = charsIn(task.slice) <= settings.contextTokens * SHOWN_CHARS_PER_TOKEN;
  return {
    system: systemPrompt(contract),
    show_files: !canOpen || (fits && !contract.tools.includes("delegate")),
    opening: openingPrompt(task),
    closing: closingPrompt(task),
  };
}

/** What a worker is sent. It calls `endpoint` itself, or uses the relay if that is null. */
export function workFor(
  task: Task,
  settings: Settings,
  staging: Staging,
  endpoint: string | null,
): { work: Work; formats: Formats } {
  const { contract } = task.worker;
  const prompt = promptFor(task, settings);
  const formats = formatsFor(contract, task.sliceId, prompt ? staging.windows : [], prompt?.show_files ?? true);
  if (contract.impostor) return { formats, work: { kind: "impostor", argv: contract.impostor } };
  if (!prompt) {
    const stdin = task.input === undefined ? "" : JSON.stringify(task.input);
    return { formats, work: { kind: "command", argv: contract.command ?? [], stdin } };
  }
  const { steps, answer_tokens, tokens } = contract.budget;
  const limits = { steps, answer_tokens: Math.min(answer_tokens, tokens), context_tokens: settings.contextTokens };
  return {
    formats,
    work: { kind: "model", endpoint, model: task.model, tools: contract.tools, prompt, formats, ...limits },
  };
}

export function standardFor(task: Task, windows: Standard["windows"]): Standard {
  const { contract } = task.worker;
  const told = [contract.task, ...contract.criteria, task.slice.note, JSON.stringify(task.input)];
  return { sliceId: task.sliceId, contract, windows, told: told.filter((text) => text !== undefined) };
}
