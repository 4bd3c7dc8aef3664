import type { Cause } from "../../../contract/result.js";
import type { Citation } from "../../../contract/slice.js";
import { clip } from "../../../contract/text.js";
import { findingsOf, sameWording } from "../../../lead/consolidate.js";
import type { RunContext } from "../../../lead/context.js";
import type { Outcome, Summary } from "../../../lead/job.js";
import { numberSlices } from "../../../lead/slices.js";
import { referenceTo } from "../../../validator/citations.js";
import { type Account, askForAccount, type Claim, oneLine } from "./account.js";
import { causeAt, type Evidence, isAbout, weigh } from "./cause.js";

const MAX_QUOTE_CHARS = 300;

/** Has the lead's model sum the findings up. For logs, the summary starts from the host's likely cause. */
export async function summarise(subject: string, context: RunContext, outcome: Outcome): Promise<Summary> {
  const { slicing, results, tally } = outcome;
  const findings = outcome.findings.filter(({ slice_id }) => slice_id !== null);
  const likely = slicing.likely_cause;
  if (!likely) {
    const account = await askForAccount(context, subject, findings);
    if (!account) return { summary: tally };
    const { happened, cause, checkNext } = account;
    // Where the scan of a log found no failure, a model would still make a cause out of what is there.
    const causeLine =
      likely === null ? "The scan found no failure, so no cause is named." : `Likely cause: ${cited(cause)}`;
    return { summary: `What happened: ${cited(happened)}\n${causeLine}\nCheck next: ${checkNext}` };
  }

  const slices = numberSlices(slicing);
  const [favourite] = slices.keys();
  const wasRead = results.some(({ slice_id, accepted }) => slice_id === favourite && accepted);
  const dismissed =
    wasRead && !results.some((task) => task.slice_id === favourite && findingsOf(task, slices).length > 0);
  const account = await askForAccount(context, subject, findings, favourite);
  const { cause, lines } = settleCause(account?.cause, { likely, slices, findings, dismissed });
  const noAccount = dismissed && findings.length === 0 ? "The worker that read this line saw no failure." : tally;
  return { cause, summary: [...lines, ...(account ? restOf(account) : [noAccount])].join("\n") };
}

/** The cause, and the summary's first lines. Where the host and the model differ, both are given. */
export function settleCause(claim: Claim | undefined, evidence: Evidence): { cause: Cause; lines: string[] } {
  const { likely, findings } = evidence;
  const explanation = findings.find((finding) => isAbout(finding, likely));
  const quoted = withLines(clip(oneLine(likely.text), MAX_QUOTE_CHARS), [likely]);
  const explained = (says: string, lines: readonly Citation[]) => withLines(says, [likely, ...lines.slice(0, 1)]);
  const hosts = explanation ? explained(oneLine(explanation.finding), explanation.citations) : quoted;
  const cause = causeAt(likely, "host", evidence);

  const [chosen] = claim?.findings ?? [];
  if (!claim || !chosen) return { cause, lines: [`Likely cause: ${hosts}`] };
  if (isAbout(chosen, likely)) return { cause, lines: [`Likely cause: ${explained(claim.says, chosen.citations)}`] };

  const { wins, reason } = weigh(chosen, evidence);
  const [line] = chosen.citations;
  if (!wins || !line)
    return { cause, lines: [`Likely cause: ${hosts}`, `The model chose: ${cited(claim)}, but ${reason}.`] };
  return {
    cause: causeAt(line, "model", evidence),
    lines: [`Likely cause: ${cited(claim)}`, `The scan chose: ${quoted}, but ${reason}.`],
  };
}

function restOf({ cause, happened, checkNext }: Account): string[] {
  const isRepeat = sameWording(cause.says, happened.says);
  return [...(isRepeat ? [] : [`What happened: ${cited(happened)}`]), `Check next: ${checkNext}`];
}

function cited({ says, findings }: Claim): string {
  const lines = findings.flatMap(({ citations }) => citations[0] ?? []);
  return withLines(says, lines);
}

function withLines(says: string, lines: readonly Citation[]): string {
  return lines.length > 0 ? `${says} [${[...new Set(lines.map(referenceTo))].join(", ")}]` : says;
}
