import type { ModelContract } from "../../contract/contract.js";
import { textForModel } from "../../contract/folding.js";
import type { Prompt } from "../../contract/frames.js";
import type { Slice } from "../../contract/slice.js";
import type { Standard } from "../../validator/checks.js";
import { closingPrompt, openingPrompt, systemPrompt } from "../prompts.js";
import { isOfKind, type Task } from "../task.js";

/** A worker that can open files is shown them whole only up to about half of its context. */
const SHOWN_CHARS_PER_TOKEN = 1.5;

/** No ordinary text packs more into a token. Ollama has the last word on anything below it. */
const MOST_CHARS_PER_TOKEN = 8;

type Brief = Pick<Task<ModelContract>, "slice" | "sliceId" | "input" | "feedback" | "worker">;

/** How many times over the files fill the model's context, at the least. */
export function leastOverflow(brief: Brief, contextTokens: number): number {
  return promptFor(brief, contextTokens).show_files ? charsIn(brief.slice) / MOST_CHARS_PER_TOKEN / contextTokens : 0;
}

export function promptChars({ system, opening, closing, show_files }: Prompt, slice: Slice): number {
  return system.length + opening.length + closing.length + (show_files ? charsIn(slice) : 0);
}

function charsIn({ windows }: Slice): number {
  return windows.reduce((sum, window) => sum + textForModel(window).length, 0);
}

export function promptFor(brief: Brief, contextTokens: number): Prompt {
  const { contract } = brief.worker;
  const canOpen = contract.tools.some((tool) => tool !== "context");
  const fits = charsIn(brief.slice) <= contextTokens * SHOWN_CHARS_PER_TOKEN;
  return {
    system: systemPrompt(contract),
    show_files: !canOpen || (fits && !contract.tools.includes("delegate")),
    opening: openingPrompt(brief),
    closing: closingPrompt(brief),
  };
}

/** Undefined for a command. */
export function anyPromptFor(task: Task, contextTokens: number): Prompt | undefined {
  return isOfKind(task, "model") ? promptFor(task, contextTokens) : undefined;
}

export function standardFor(
  { worker: { contract }, slice, sliceId, input }: Pick<Task, "worker" | "slice" | "sliceId" | "input">,
  windows: Standard["windows"],
): Standard {
  const task = contract.kind === "model" ? contract.task : undefined;
  const told = [task, ...contract.criteria, slice.note, JSON.stringify(input)];
  return { sliceId, contract, windows, told: told.filter((text) => text !== undefined) };
}
