import type { JsonSchema } from "../contract/contract.js";
import { isRecord } from "../contract/json.js";
import { atLeast, SEVERITIES } from "../contract/severity.js";
import { endLineOf, linesOf } from "../contract/slice.js";
import { clip } from "../contract/text.js";
import type { NamedWindow } from "../material/stage.js";
import { describeLines, type LookUp } from "./citations.js";
import type { Claim } from "./claims.js";
import { whyNoFlow } from "./flow.js";
import { firstUngrounded } from "./grounding.js";

/** What an answer is held against. All of it is the host's own. */
export interface Standard {
  sliceId: string;
  contract: {
    worker: string;
    command?: string[];
    output?: JsonSchema;
    max_words?: number;
    flow?: boolean;
    sarif?: boolean;
  };
  windows: readonly NamedWindow[];
  /** What else the worker was told, and so may quote. */
  told: readonly string[];
}

type Against = Standard & { lookUp: LookUp };

interface Check {
  name: string;
  /** Gives the reason to reject a result that has the right shape. */
  run(result: { value: unknown; claims: Claim[] }, standard: Against): string | undefined;
}

/** Cheapest first. */
export const CHECKS: readonly Check[] = [
  {
    name: "slice-id",
    run: ({ value }, { sliceId }) =>
      isRecord(value) && "slice_id" in value && value.slice_id !== sliceId
        ? `wrong slice id: the answer is for ${quote(value.slice_id)}, and this is slice ${sliceId}`
        : undefined,
  },
  eachClaim("severity", ({ finding, misgraded }) =>
    finding !== undefined && misgraded ? `unknown severity; it must be one of ${SEVERITIES.join(", ")}` : undefined,
  ),
  eachClaim("empty-finding", ({ finding, severity }) =>
    finding?.trim() === "" && severity !== "none" ? "the finding is empty" : undefined,
  ),
  eachClaim("no-evidence", ({ severity, evidence }) =>
    severity && atLeast(severity, "high") && evidence.length === 0
      ? `a ${severity} finding needs evidence, and this one cites no line`
      : undefined,
  ),
  eachClaim("citation", ({ evidence }, { windows, lookUp }) => {
    const stray = evidence.findIndex((reference) => !lookUp(reference));
    if (stray < 0) return undefined;
    return `the citation ${quote(evidence[stray])} is outside the lines that the worker was given (${describeLines(windows)})`;
  }),
  eachClaim("unchanged-lines", ({ severity, evidence }, { windows, lookUp, contract }) => {
    if (!severity || severity === "none" || contract.sarif || !windows.some((window) => window.changed))
      return undefined;
    const touchesChange = evidence.some((reference) => lookUp(reference)?.changed);
    return touchesChange ? undefined : "the finding cites no line that the change touched";
  }),
  eachClaim("flow", ({ severity, evidence }, { windows, lookUp, contract }) => {
    const [source, use] = [lookUp(evidence[0]), lookUp(evidence.at(-1))];
    if (!contract.flow || severity === "none" || !source || !use) return undefined;
    const holds = (window: NamedWindow, { file, line }: typeof use) =>
      window.file === file && window.start_line <= line && line <= endLineOf(window);
    // The way from one window to another leads through lines that the host was not given either.
    const window = windows.find((candidate) => holds(candidate, source) && holds(candidate, use));
    const why = window && whyNoFlow(linesOf(window), source.line - window.start_line, use.line - window.start_line);
    return why && `a finding cites where the input comes from and then where it is used, but ${why}`;
  }),
  {
    name: "word-limit",
    run({ value }, { contract: { max_words = Infinity } }) {
      const words = wordsIn(value);
      return words > max_words ? `the answer has ${words} words, and the limit is ${max_words}` : undefined;
    },
  },
  eachClaim("ungrounded", ({ finding, severity }, { windows, told, contract }) => {
    // A command's finding is its own wording, and an answer of `none` names what is absent.
    if (!finding || severity === "none" || contract.command) return undefined;
    const shown = windows.flatMap(({ name, file, text, source = [] }) => [name, file, text, ...source]);
    const term = firstUngrounded(finding, [...shown, ...told]);
    return term && `the finding quotes ${quote(term)}, which is not in the window`;
  }),
];

function eachClaim(name: string, run: (claim: Claim, standard: Against) => string | undefined): Check {
  return { name, run: ({ claims }, standard) => claims.map((claim) => run(claim, standard)).find(Boolean) };
}

/** The fields that the host reads are not prose, and do not count. */
function wordsIn(value: unknown): number {
  if (typeof value === "string") return value.split(/\s+/).filter(Boolean).length;
  if (typeof value !== "object" || value === null) return 0;
  const prose = Object.entries(value).filter(([key]) => !["slice_id", "evidence", "severity", "rule"].includes(key));
  return prose.reduce((sum, [, part]) => sum + wordsIn(part), 0);
}

function quote(value: unknown): string {
  return clip(JSON.stringify(value), 120);
}
