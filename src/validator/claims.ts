import { isRecord } from "../contract/json.js";
import { SEVERITIES, type Severity } from "../contract/severity.js";

/** A part of a result that says something of the window: any object with a `finding`, or with an `evidence` list. */
export interface Claim {
  finding: string | undefined;
  severity: Severity | undefined;
  /** It has a `severity` that is none of the five. */
  misgraded: boolean;
  rule: string | undefined;
  /** A web address. */
  help: string | undefined;
  /** The result's own list, not a copy. */
  evidence: unknown[];
}

export function claimsIn(value: unknown): Claim[] {
  if (Array.isArray(value)) return value.flatMap(claimsIn);
  if (!isRecord(value)) return [];
  const below = Object.values(value).flatMap(claimsIn);
  const evidence = Array.isArray(value.evidence) ? value.evidence : undefined;
  const finding = typeof value.finding === "string" ? value.finding : undefined;
  if (!evidence && finding === undefined) return below;
  const severity = SEVERITIES.find((known) => known === value.severity);
  const rule = ["string", "number"].includes(typeof value.rule) ? String(value.rule) : undefined;
  const help = typeof value.help === "string" && /^https?:\/\/[!-~]{1,500}$/.test(value.help) ? value.help : undefined;
  return [
    { finding, severity, misgraded: "severity" in value && !severity, rule, help, evidence: evidence ?? [] },
    ...below,
  ];
}
