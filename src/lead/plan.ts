import * as z from "zod";
import type { SliceSummary } from "../contract/result.js";
import { clip } from "../contract/text.js";
import { choice, object } from "../models/schemas.js";
import { askLeadModel } from "./ask-lead-model.js";
import type { RunContext } from "./context.js";
import { type Slices, summarise } from "./slices.js";

const MAX_CANDIDATES = 30;
const DATE = /(?<=,)\d{4}-\d\d-\d\dT/g;

const answer = z.object({ slices: z.array(z.string()).min(1) });

/**
 * The order in which to work. The lead's model sees summaries of the slices and never their text. It can do no harm:
 * the slicer's best slice stays first, and those that it leaves out are read last.
 */
export async function plan(context: RunContext, slices: Slices): Promise<string[]> {
  const scanned = [...slices.keys()];
  const chosen = context.job.plan && scanned.length > 1 ? await askLead(context, context.job.plan, slices) : undefined;
  const order = [...new Set([...scanned.slice(0, 1), ...(chosen ?? []), ...scanned])];
  context.emit({ type: "planned", order, by: chosen ? "lead" : "scanner" });
  return order;
}

async function askLead(context: RunContext, instruction: string, slices: Slices): Promise<string[] | undefined> {
  const candidates = summarise(slices).slice(0, MAX_CANDIDATES);
  const ids = candidates.map(({ slice_id }) => slice_id);
  context.emit({ type: "progress", message: `Planning with ${context.models.lead}` });
  const planned = await askLeadModel(context, {
    role: "lead",
    system: instruction,
    user: tableOf(candidates),
    format: object({ slices: { type: "array", items: choice(ids), minItems: 1, maxItems: ids.length } }),
    answerTokens: 50 + 10 * ids.length,
    accept(value) {
      const picked = answer.safeParse(value).data?.slices;
      if (!picked) return { problem: "it is not a list of slice ids" };
      const unknown = picked.find((id) => !ids.includes(id));
      return unknown === undefined
        ? { value: picked }
        : { problem: `there is no slice ${JSON.stringify(clip(unknown, 40))}` };
    },
  });
  if ("value" in planned) return planned.value;
  if (!context.signal.aborted)
    context.warn(`The lead's plan was unusable (${planned.problem}), so the scanner's order was used.`);
  return undefined;
}

/** Each fact is named once, and a date that all the times share is left out: a model reads each digit as a token. */
function tableOf(slices: readonly SliceSummary[]): string {
  const names = [...new Set(slices.flatMap(({ facts = {} }) => Object.keys(facts)))];
  const rows = slices.map(({ slice_id, file, start_line, end_line, facts = {} }) => [
    slice_id,
    JSON.stringify(clip(file, 100)),
    `${start_line}-${end_line}`,
    ...names.map((name) => facts[name] ?? ""),
  ]);
  const table = [["id", "file", "lines", ...names], ...rows].map((cells) => cells.join(",")).join("\n");
  return new Set(table.match(DATE)).size === 1 ? table.replace(DATE, "") : table;
}
