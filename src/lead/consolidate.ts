import { posix } from "node:path";
import { fingerprintOf } from "../contract/fingerprint.js";
import { groupBy } from "../contract/groups.js";
import { type Disagreement, type Finding, flatten, type TaskResult } from "../contract/result.js";
import { atLeast, rankOf, type Severity } from "../contract/severity.js";
import type { Citation, HostFinding, Slice, Slicing } from "../contract/slice.js";
import { referenceTo } from "../validator/citations.js";
import { claimsIn } from "../validator/claims.js";
import { type Interpreter, LITERAL } from "./interpreter.js";
import type { Job } from "./job.js";
import { numberSlices, type Slices } from "./slices.js";

/** Two sentences say the same if they share this much of their wording. */
const SAME_WORDING = 0.5;

type Said = Pick<TaskResult, "slice_id" | "worker" | "result" | "citations" | "command" | "cached" | "second_opinion">;

interface Statement {
  task: Said;
  rule: string;
  severity: Severity;
  finding: string;
  help: string | undefined;
  citations: Citation[];
}

/** Turns accepted results into findings. It merges what is said twice, and settles no disagreement. */
export async function consolidate(
  { interpreter, workers }: Pick<Job, "interpreter" | "workers">,
  slicing: Slicing,
  results: readonly TaskResult[],
  accepted: readonly string[],
): Promise<{ findings: Finding[]; disagreements: Disagreement[] }> {
  const slices = numberSlices(slicing);
  const suppress = new Set(accepted);
  const hinters = workers.filter(({ hint }) => hint).map(({ contract }) => contract.worker);
  const commands = new Set(results.filter(({ command }) => command).map(({ worker }) => worker));
  const hasOwnRule = ({ workers: [worker = ""], rule, seen_by }: Finding) =>
    commands.has(worker) && rule !== worker && !seen_by;
  const said = results.flatMap((task) =>
    findingsOf(task, slices, interpreter).map((finding): Finding => {
      // A list for --suppress may also name a command's finding by its worker, in the place of its rule.
      const [first] = finding.citations;
      const suppressed =
        hasOwnRule(finding) && first && suppress.has(fingerprintOf(task.worker, first.file, first.text));
      return { ...finding, ...(hinters.includes(task.worker) && { hint: true }), ...(suppressed && { suppressed }) };
    }),
  );
  const found = await interpreter.sift(
    [
      ...(slicing.findings ?? []).map(fromHost),
      ...said,
      ...flatten(results).flatMap((task) => fromWatch(task, slices)),
    ],
    { slices, inputs: slicing.inputs, results, suppress },
  );
  for (const finding of found) if (suppress.has(finding.fingerprint)) finding.suppressed = true;
  found.sort((a, b) => rankOf(b.severity) - rankOf(a.severity));
  const kept = new Set([
    ...merge(found.filter((finding) => !hasOwnRule(finding))),
    ...distinct(found.filter(hasOwnRule)),
  ]);
  return { findings: found.filter((finding) => kept.has(finding)), disagreements: disagreementsIn(results, slices) };
}

function disagreementsIn(results: readonly TaskResult[], slices: Slices): Disagreement[] {
  // An analyser speaks only of its own rules, so it contradicts nobody.
  const statements = results.flatMap(statementsOf).filter(({ task, rule }) => !task.command || rule === task.worker);
  const bySlice = groupBy(statements, ({ task }) => task.slice_id);
  return [...bySlice].flatMap(([id, said]) => disagreementIn(id, slices.get(id), said) ?? []);
}

export function findingsOf(task: Said, slices: Slices, interpreter: Interpreter = LITERAL): Finding[] {
  return statementsOf(task)
    .filter(({ severity }) => severity !== "none")
    .map((statement) => fromWorker(statement, slices, interpreter));
}

function statementsOf(task: Said): Statement[] {
  const lines = new Map(task.citations.map((line) => [referenceTo(line), line]));
  return claimsIn(task.result).flatMap(({ finding, severity, rule = task.worker, help, evidence }) => {
    if (finding === undefined || !severity) return [];
    const citations = evidence.flatMap((cited) => lines.get(String(cited)) ?? []);
    return [{ task, rule, severity, finding, help, citations }];
  });
}

function fromHost({ rule, severity, finding, twins, ...line }: HostFinding): Finding {
  return {
    fingerprint: fingerprintOf(rule, line.file, line.text, ...(twins ? [twins] : [])),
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
  return (watch?.findings ?? []).map(({ identity, script, deed: _deed, origins: _origins, ...found }) => ({
    fingerprint: fingerprintOf(found.rule, place, identity),
    ...found,
    ...(script && { script: posix.join(folder, script) }),
    citations: [],
    slice_id,
    workers: [worker],
  }));
}

function fromWorker({ task, help, ...said }: Statement, slices: Slices, interpreter: Interpreter): Finding {
  const { slice_id, worker, cached, second_opinion } = task;
  const marks = { ...(help && { help }), ...(cached && { cached }), ...(second_opinion && { second_opinion }) };
  const draft = interpreter.refine({ ...said, slice_id, workers: [worker], ...marks }, slices);
  const { file, text } = draft.citations[0] ?? {
    file: slices.get(slice_id)?.windows[0]?.file ?? "",
    text: said.finding,
  };
  return { fingerprint: fingerprintOf(said.rule, file, text), ...draft };
}

/** `findings` is worst first, so a merged finding keeps its worst severity. A suppressed one, or a hint, hides no other. */
function merge(findings: readonly Finding[]): Finding[] {
  const merged: Finding[] = [];
  const byLine = new Map<string, Finding[]>();
  for (const finding of findings) {
    // Two acts that were seen are two, whatever line they are laid to.
    const lines = finding.seen_by ? [] : finding.citations.map(referenceTo);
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
