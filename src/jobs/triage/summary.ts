import * as z from "zod";
import type { Finding } from "../../contract/result.js";
import { clip } from "../../contract/text.js";
import { askLeadModel, type Judged } from "../../lead/ask-lead-model.js";
import { sameWording } from "../../lead/consolidate.js";
import type { RunContext } from "../../lead/context.js";
import { choice, object, text } from "../../models/schemas.js";
import { referenceTo } from "../../validator/citations.js";
import { firstUngrounded } from "../../validator/grounding.js";
import { SUMMARY_QUESTION, summaryPrompt } from "./prompts.js";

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

/** Has the lead's model sum the findings up. Undefined if no summary can be had. */
export async function summarise(
  subject: string,
  context: RunContext,
  findings: readonly Finding[],
): Promise<string | undefined> {
  const fromWorkers = findings.filter(({ slice_id }) => slice_id !== null);
  if (fromWorkers.length === 0 || context.signal.aborted) return undefined;

  const shown = fromWorkers.slice(0, MAX_FINDINGS).sort((a, b) => (a.time ?? "~").localeCompare(b.time ?? "~", "en"));
  const ids = [...new Set(shown.map(({ slice_id }) => String(slice_id)))];
  const user = shown.map(describe).join("\n");
  context.emit({ type: "progress", message: `Summing up with ${context.settings.models.synthesis}` });
  const written = await askLeadModel(context, {
    role: "synthesis",
    system: summaryPrompt(subject),
    user: `${user}\n\n${SUMMARY_QUESTION}`,
    format: object({
      cause_slice: choice(ids),
      likely_cause: text(400),
      slices: { type: "array", items: choice(ids), minItems: 1, maxItems: Math.min(ids.length, 5) },
      what_happened: text(500),
      check_next: text(300),
    }),
    answerTokens: 600,
    accept: (value) => check(value, ids, user, shown),
  });
  if ("problem" in written) {
    context.warn(`No summary could be written (${written.problem}). The findings stand without it.`);
    return undefined;
  }
  if (fromWorkers.length > shown.length)
    context.warn(`The summary draws on the ${shown.length} worst of ${fromWorkers.length} findings.`);

  const { what_happened, slices, likely_cause, cause_slice, check_next } = written.value;
  return [
    `What happened: ${cited(what_happened, slices, shown)}`,
    `Likely cause: ${cited(likely_cause, [cause_slice], shown)}`,
    `Check next: ${oneLine(check_next)}`,
  ].join("\n");
}

/** A claim and the lines behind it. A small model may repeat one finding and give another's id; then its words decide. */
function cited(claim: string, ids: readonly string[], shown: readonly Finding[]): string {
  const named = [...new Set(ids)].flatMap((id) => shown.find(({ slice_id }) => slice_id === id) ?? []);
  const repeats = ({ finding }: Finding) => sameWording(finding, claim);
  const meant = named.some(repeats) ? undefined : shown.find(repeats);
  const lines = (meant ? [meant] : named).flatMap(({ citations }) => citations[0] ?? []);
  return oneLine(claim) + (lines.length > 0 ? ` [${lines.map(referenceTo).join(", ")}]` : "");
}

function describe({ slice_id, time, severity, citations, finding, related }: Finding): string {
  const details = [
    time,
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

function oneLine(prose: string): string {
  return prose.replace(/\s+/g, " ");
}
