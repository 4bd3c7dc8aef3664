// Asks the lead's model what the findings add up to, and checks its answer against them.
import * as z from "zod";
import type { JsonSchema } from "../../../contract/contract.js";
import { isRecord } from "../../../contract/json.js";
import type { Finding } from "../../../contract/result.js";
import { clip } from "../../../contract/text.js";
import { askLeadModel, type Judged } from "../../../lead/ask-lead-model.js";
import { sameWording } from "../../../lead/consolidate.js";
import type { RunContext } from "../../../lead/context.js";
import { choice, object, text } from "../../../models/schemas.js";
import { referenceTo } from "../../../validator/citations.js";
import { firstUngrounded } from "../../../validator/grounding.js";
import { type SummaryField, summaryPrompt, summaryQuestion } from "./prompts.js";

const MAX_FINDINGS = 20;
const FILE_AND_LINE = /[\w-]{1,100}\.[a-z]{1,5}:\d+/g;

const sentence = z.string().trim().min(1);
const answer = z.object({
  cause_slice: z.string(),
  likely_cause: sentence,
  slices: z.array(z.string()).min(1),
  what_happened: sentence,
  check_next: sentence,
});

/** A sentence of the model's, and the findings behind it. */
export interface Claim {
  says: string;
  findings: Finding[];
}

export interface Account {
  cause: Claim;
  happened: Claim;
  checkNext: string;
}

/** Undefined if no account can be had. `favourite` is the slice that has the host's likely cause, if there is one. */
export async function askForAccount(
  context: RunContext,
  subject: string,
  findings: readonly Finding[],
  favourite?: string,
): Promise<Account | undefined> {
  const shown = findings.slice(0, MAX_FINDINGS).sort((a, b) => (a.time ?? "~").localeCompare(b.time ?? "~", "en"));
  const [first] = shown;
  if (!first || context.signal.aborted) return undefined;
  const ids = [...new Set(shown.map(({ slice_id }) => String(slice_id)))];
  const all: Record<SummaryField, JsonSchema> = {
    cause_slice: choice(ids),
    likely_cause: text(400),
    slices: { type: "array", items: choice(ids), minItems: 1, maxItems: Math.min(ids.length, 5) },
    what_happened: text(500),
    check_next: text(300),
  };
  // One finding in a log leaves nothing to choose, and is itself what happened.
  const settled =
    favourite && shown.length === 1 ? { cause_slice: ids[0], slices: ids, what_happened: first.finding } : {};
  const asked = (Object.keys(all) as SummaryField[]).filter((field) => !(field in settled));
  const told = shown.map(describe).join("\n");

  context.emit({ type: "progress", message: `Summing up with ${context.models.synthesis}` });
  const written = await askLeadModel(context, {
    role: "synthesis",
    system: summaryPrompt(subject, asked),
    user: `${told}\n\n${summaryQuestion(
      shown.length,
      ids.find((id) => id === favourite),
    )}`,
    format: object(Object.fromEntries(asked.map((field) => [field, all[field]]))),
    answerTokens: 600,
    accept: (value) => check(isRecord(value) && { ...settled, ...value }, ids, told, shown),
  });
  if ("problem" in written) {
    context.warn(`No summary could be written (${written.problem}). The findings stand without it.`);
    return undefined;
  }
  if (findings.length > shown.length)
    context.warn(`The summary draws on the ${shown.length} worst of ${findings.length} findings.`);

  const { what_happened, slices, likely_cause, cause_slice, check_next } = written.value;
  return {
    cause: claimOf(likely_cause, [cause_slice], shown),
    happened: claimOf(what_happened, slices, shown),
    checkNext: oneLine(check_next),
  };
}

/** A small model may repeat one finding and give another's id. Then its words decide. */
function claimOf(says: string, ids: readonly string[], shown: readonly Finding[]): Claim {
  const named = [...new Set(ids)].flatMap((id) => shown.find(({ slice_id }) => slice_id === id) ?? []);
  const repeats = ({ finding }: Finding) => sameWording(finding, says);
  const meant = named.some(repeats) ? undefined : shown.find(repeats);
  return { says: oneLine(says), findings: meant ? [meant] : named };
}

function describe({ slice_id, time, severity, citations, finding, related }: Finding): string {
  // They are in order of time, and a date would cost more tokens than it tells.
  const timeOfDay = time?.slice(11, 19);
  const details = [
    timeOfDay,
    citations[0] && referenceTo(citations[0]),
    severity,
    related && `same requests as ${related.slice(0, 5).join(" ")}`,
  ];
  return `${slice_id} (${details.filter(Boolean).join(", ")}): ${clip(oneLine(finding), 500)}`;
}

function check(
  value: unknown,
  ids: readonly string[],
  told: string,
  shown: readonly Finding[],
): Judged<z.infer<typeof answer>> {
  const summary = answer.safeParse(value).data;
  if (!summary) return { problem: "it lacks a field, or one is empty" };
  const claims = `${summary.what_happened}\n${summary.likely_cause}`;
  const prose = `${claims}\n${summary.check_next}`;
  const stray = [
    summary.cause_slice,
    ...summary.slices,
    ...(prose.match(/\bs\d+\b(?![:/])/g) ?? []).filter((id) => !told.includes(id)),
  ].find((id) => !ids.includes(id));
  if (stray !== undefined)
    return { problem: `it cites ${JSON.stringify(clip(stray, 40))}, which is not an accepted slice` };

  const lines = shown.flatMap(({ citations }) => citations);
  const sources = [told, ...lines.flatMap((line) => [referenceTo(line), line.text])];
  const references = prose.match(FILE_AND_LINE) ?? [];
  const known = new Set(sources.join("\n").match(FILE_AND_LINE));
  const invented = references.find((reference) => !known.has(reference)) ?? firstUngrounded(claims, sources);
  return invented
    ? { problem: `it names ${JSON.stringify(clip(invented, 80))}, which is in no accepted result` }
    : { value: summary };
}

export function oneLine(prose: string): string {
  return prose.replace(/\s+/g, " ");
}
