import { posix } from "node:path";
import { introduced, isEarlier } from "../apps/review/introduced.js";
import { sha256 } from "../contract/protocol.js";
import { type Disagreement, type Finding, flatten, type TaskResult } from "../contract/result.js";
import { atLeast, rankOf, type Severity } from "../contract/severity.js";
import type { Citation, HostFinding, Slice, Unread } from "../contract/slice.js";
import { referenceTo } from "../validator/citations.js";
import { claimsIn } from "../validator/claims.js";
import { COMMAND_OUTPUTS } from "../validator/output.js";
import { citationsFor } from "../validator/support.js";
import type { Slices } from "./slices.js";

/** Two sentences say the same if they share this much of their wording. */
const SAME_WORDING = 0.5;

type Said = Pick<TaskResult, "slice_id" | "worker" | "result" | "citations" | "cached" | "second_opinion">;

interface Statement {
  task: Said;
  rule: string;
  severity: Severity;
  finding: string;
  help: string | undefined;
  citations: Citation[];
}

/** Turns accepted results into findings. It merges what is said twice, and settles no disagreement. */
export function consolidate(
  results: readonly TaskResult[],
  slices: Slices,
  hostFindings: readonly HostFinding[],
  suppress: readonly string[],
  hintWorkers: readonly string[] = [],
): { findings: Finding[]; disagreements: Disagreement[] } {
  const found = hostFindings.map(fromHost);
  const exact = new Set<Finding>();
  for (const task of results) {
    for (const finding of findingsOf(task, slices)) {
      found.push(finding);
      if (hintWorkers.includes(task.worker)) finding.hint = true;
      if (!task.command || finding.rule === task.worker) continue;
      exact.add(finding);
      // Stored lists may hold the fingerprint that it had when a command's rule was its worker's name.
      const [first] = finding.citations;
      if (first && suppress.includes(fingerprint(task.worker, first.file, first.text))) finding.suppressed = true;
    }
  }
  found.push(...flatten(results).flatMap((task) => fromWatch(task, slices)));
  for (const finding of found) if (suppress.includes(finding.fingerprint)) finding.suppressed = true;
  found.sort((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const kept = new Set([...merge(found.filter((finding) => !exact.has(finding))), ...distinct(exact)]);
  const findings = found.filter((finding) => kept.has(finding));

  const bySlice = new Map<string, Statement[]>();
  // An analyser speaks only of its own rules, so it contradicts nobody.
  for (const task of results) {
    const said = statementsOf(task).filter(({ rule }) => !task.command || rule === task.worker);
    if (said.length > 0) bySlice.set(task.slice_id, [...(bySlice.get(task.slice_id) ?? []), ...said]);
  }
  const disagreements = [...bySlice].flatMap(([id, said]) => disagreementIn(id, slices.get(id), said) ?? []);
  return { findings, disagreements };
}

export function findingsOf(task: Said, slices: Slices): Finding[] {
  const findings = statementsOf(task).flatMap((statement) =>
    statement.severity === "none" ? [] : fromWorker(statement, slices),
  );
  return introduced(findings, slices.get(task.slice_id)?.tree);
}

/** What the analysers reported and the host could not check. It is required if it could have failed the run. */
export function uncheckedIn(task: TaskResult, slices: Slices, failOn: Severity): Unread[] {
  const { unchecked = [] } = COMMAND_OUTPUTS.sarif.pick({ unchecked: true }).parse(task.result ?? {});
  return unchecked
    .filter(({ file }) => !isEarlier(file, slices.get(task.slice_id)?.tree))
    .map(({ file, reason, severity }) => {
      const required = atLeast(severity, failOn === "none" ? "critical" : failOn);
      return { file, reason, ...(required && { required }) };
    });
}

function statementsOf(task: Said): Statement[] {
  const lines = new Map(task.citations.map((line) => [referenceTo(line), line]));
  return claimsIn(task.result).flatMap(({ finding, severity, rule = task.worker, help, evidence }) => {
    if (finding === undefined || !severity) return [];
    const citations = evidence.flatMap((cited) => lines.get(String(cited)) ?? []);
    return [{ task, rule, severity, finding, help, citations }];
  });
}

function fromHost({ rule, severity, finding, ...line }: HostFinding): Finding {
  return {
    fingerprint: fingerprint(rule, line.file, line.text),
    rule,
    severity,
    finding,
    citations: [line],
    slice_id: null,
    workers: [],
  };
}

function fromWatch({ watch, slice_id, worker }: TaskResult, slices: Slices): Finding[] {
  const folder = slices.get(slice_id)?.tree?.name ?? ".";
  // Where there is one folder, it may be checked out anywhere, and its path would only unsettle the fingerprints.
  const place = slices.size > 1 ? folder : "";
  return (watch?.findings ?? []).map(({ identity, script, ...found }) => ({
    fingerprint: fingerprint(found.rule, place, identity),
    ...found,
    ...(script && { script: posix.join(folder, script) }),
    citations: [],
    slice_id,
    workers: [worker],
  }));
}

function fromWorker({ task, rule, severity, finding, help, citations: cited }: Statement, slices: Slices): Finding {
  const slice = slices.get(task.slice_id);
  const logs = slice?.windows.filter(({ signals }) => signals) ?? [];
  const citations = logs.length > 0 ? citationsFor(finding, cited, logs) : cited;
  const isChanged = ({ file, line }: Citation) =>
    slice?.windows.some((window) => window.file === file && window.changed?.includes(line));
  const anchor = citations.find(isChanged) ?? citations[0];
  const time = logs.find(({ file }) => file === anchor?.file)?.times?.[anchor?.line ?? 0] ?? slice?.time;
  const related = slice?.traces?.length
    ? [...slices].filter(([, other]) => other !== slice && other.traces?.some((id) => slice.traces?.includes(id)))
    : [];
  return {
    fingerprint: fingerprint(rule, anchor?.file ?? slice?.windows[0]?.file ?? "", anchor?.text ?? finding),
    rule,
    severity,
    finding,
    citations: anchor ? [anchor, ...citations.filter((citation) => citation !== anchor)] : [],
    slice_id: task.slice_id,
    workers: [task.worker],
    ...(time && { time }),
    ...(related.length > 0 && { related: related.map(([id]) => id) }),
    ...(help && { help }),
    ...(task.cached && { cached: true }),
    ...(task.second_opinion && { second_opinion: task.second_opinion }),
  };
}

function fingerprint(rule: string, file: string, text: string): string {
  return sha256(JSON.stringify([rule, file, text.replace(/\s+/g, " ").trim()])).slice(0, 16);
}

/** `findings` is worst first, so a merged finding keeps its worst severity. A suppressed one, or a hint, hides no other. */
function merge(findings: readonly Finding[]): Finding[] {
  const merged: Finding[] = [];
  const byLine = new Map<string, Finding[]>();
  for (const finding of findings) {
    const lines = finding.citations.map(referenceTo);
    const twin = lines
      .flatMap((line) => byLine.get(line) ?? [])
      .filter((other) => other.suppressed === finding.suppressed && other.hint === finding.hint)
      .find((other) => other.rule === finding.rule || sameWording(other.finding, finding.finding));
    if (twin) {
      const known = new Set(twin.citations.map(referenceTo));
      twin.workers = [...new Set([...twin.workers, ...finding.workers])];
      twin.citations.push(...finding.citations.filter((citation) => !known.has(referenceTo(citation))));
    } else {
      merged.push(finding);
      for (const line of lines) byLine.set(line, [...(byLine.get(line) ?? []), finding]);
    }
  }
  return merged;
}

/** A command that names its rules means each finding. Only slices that overlap make it say one twice. */
function distinct(findings: Iterable<Finding>): Finding[] {
  const firstSlice = new Map<string, string | null>();
  return [...findings].filter(({ workers, rule, finding, citations, slice_id }) => {
    const key = JSON.stringify([workers, rule, finding, citations.map(referenceTo)]);
    if (!firstSlice.has(key)) firstSlice.set(key, slice_id);
    return firstSlice.get(key) === slice_id;
  });
}

export function sameWording(one: string, other: string): boolean {
  const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\d_]{3,}/gu));
  const [a, b] = [wordsOf(one), wordsOf(other)];
  return [...a].filter((word) => b.has(word)).length / Math.max(a.size, b.size, 1) >= SAME_WORDING;
}

function disagreementIn(
  slice_id: string,
  slice: Slice | undefined,
  said: readonly Statement[],
): Disagreement | undefined {
  const position = ({ task, severity, finding }: Statement) => ({ by: task.worker, severity, says: finding });
  if (slice?.strong && said.every(({ severity }) => severity === "none")) {
    const scanner = { by: "scanner", severity: null, says: "These lines hold a strong sign of failure." };
    return { slice_id, positions: [scanner, ...said.map(position)] };
  }
  const parties = said.filter((one) => said.some((other) => contradict(one, other) || contradict(other, one)));
  return parties.length > 0 ? { slice_id, positions: parties.map(position) } : undefined;
}

/** One worker sees nothing where another sees trouble, or they judge one line two steps apart. */
function contradict(milder: Statement, graver: Statement): boolean {
  if (milder.task.worker === graver.task.worker) return false;
  if (milder.severity === "none") return atLeast(graver.severity, "medium");
  const lines = milder.citations.map(referenceTo);
  return (
    rankOf(graver.severity) - rankOf(milder.severity) >= 2 &&
    graver.citations.some((line) => lines.includes(referenceTo(line)))
  );
}
