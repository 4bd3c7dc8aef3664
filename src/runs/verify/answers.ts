// The checks that hold even where the hashes were made anew: each verdict must follow from what is stored.
import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../contract/json.js";
import { mountHash } from "../../contract/protocol.js";
import type { Attempt, TaskResult } from "../../contract/result.js";
import type { Window } from "../../contract/slice.js";
import { manifestHash } from "../../contract/tree-stream.js";
import type { Standard } from "../../validator/checks.js";
import { type Verdict, validate } from "../../validator/validate.js";
import { readTreeManifest, storedBriefing, storedOutcome } from "../attempt-folder.js";
import { endedTasks } from "../list.js";
import { has, type Manifest, readJson, readStored } from "../read.js";
import { eventsOf, TRACE_FILE, type Trace } from "../trace.js";
import type { Audit } from "./audit.js";
import { ANYTHING, type StoredOutput, StoredOutputs } from "./outputs.js";

interface Replay {
  standard: Standard;
  output?: StoredOutput;
  /** Absent if there was no answer. */
  verdict?: Verdict;
}

/** Validates every stored answer again. Gives the windows of the attempts that are sound. */
export async function checkAnswers(audit: Audit, trace: Trace, manifest: Manifest | undefined): Promise<Window[]> {
  const outputs = new StoredOutputs(manifest?.job.has_code ?? true);
  const children = new Set(
    eventsOf(trace, "task-started").flatMap(({ task_id, parent_id }) => (parent_id ? task_id : [])),
  );
  const attempts = new Map<string, Attempt>();
  const replays = new Map<string, Replay>();
  for (const { task_id, attempt } of eventsOf(trace, "attempt-ended")) {
    attempts.set(attempt.attempt_id, attempt);
    const replay = await checkAttempt(audit, attempt, (schema) => outputs.of(schema, children.has(task_id)));
    if (replay) replays.set(attempt.attempt_id, replay);
  }

  const ended = endedTasks(trace);
  for (const task of audit.isSound(TRACE_FILE) ? ended.values() : []) {
    const stray = task.attempts.find((attempt) => !isDeepStrictEqual(attempt, attempts.get(attempt.attempt_id)));
    const reason = stray
      ? `with another outcome for ${stray.attempt_id} than it had`
      : task.accepted && (await whyNotAccepted(task, replays.get(task.attempts.at(-1)?.attempt_id ?? "")));
    if (reason) audit.altered.push({ file: TRACE_FILE, reason: `ends ${task.task_id} ${reason}` });
  }
  return [...replays.values()].flatMap(({ standard }) => standard.windows);
}

async function checkAttempt(
  audit: Audit,
  attempt: Attempt,
  outputFor: (schema: Record<string, unknown>) => Promise<StoredOutput | undefined>,
): Promise<Replay | undefined> {
  const folder = `workers/${attempt.attempt_id}/`;
  const stored = audit.isSound(folder) && audit.read((directory) => readAttempt(directory, folder));
  if (!stored) return undefined;
  const { standard, outcome, window_sha256 } = stored;
  const flag = (name: string, reason: string) => void audit.flag(folder + name, reason);
  if (window_sha256 !== attempt.receipt.window_sha256)
    return flag("window", "is not the window that the receipt names");
  if (!isDeepStrictEqual(outcome.attempt, attempt))
    return flag("verdict.json", "does not give the attempt as the trace does");
  if (!outcome.answer) {
    return attempt.outcome === "failed"
      ? { standard }
      : flag("verdict.json", `says ${attempt.outcome}, and holds no answer`);
  }

  const schema = standard.contract.output;
  const output = schema && (await outputFor(schema));
  if (schema && !output) return flag("contract.json", "has an output that is not a usable JSON Schema");
  const verdict = await validate(outcome.answer, output, standard);
  audit.checked.answers++;
  // A user's check comes after the validator's, so an answer that reached it had passed those.
  const due = ["user-check", "check-broken", "cancelled"].includes(attempt.cause ?? "") ? "accepted" : attempt.outcome;
  if (due !== (verdict.accepted ? "accepted" : "rejected")) {
    const wasParsed = verdict.accepted || !["cut-off", "malformed"].includes(verdict.check);
    const now = verdict.accepted ? "passes every check" : `is rejected: ${verdict.reason}`;
    const reason = `says ${attempt.outcome}, but its answer ${now}`;
    if (!output?.mayBeCode || !wasParsed || due === "failed") return flag("verdict.json", reason);
    audit.unchecked.push({
      file: `${folder}verdict.json`,
      reason: `${reason}; the job's code, which is not stored, may be why`,
    });
  }
  return { standard, output, verdict };
}

function readAttempt(directory: string, folder: string) {
  const briefing = readJson(directory, `${folder}contract.json`, storedBriefing);
  const outcome = readJson(directory, `${folder}verdict.json`, storedOutcome);
  const files = briefing.windows.map((window) => ({
    window,
    name: window.name,
    bytes: readStored(directory, `${folder}window/${window.name}`),
  }));
  const staged = files.map(({ window, bytes }) => ({
    ...window,
    text: bytes.toString(window.binary ? "latin1" : "utf8"),
  }));
  // A workspace that was never copied has no manifest, and its receipt no hash.
  const hashOfGiven = () => {
    if (!briefing.contract.workspace) return mountHash(files);
    return has(directory, `${folder}tree.json`) ? manifestHash(readTreeManifest(directory, folder)) : "";
  };
  const { slice_id: sliceId, contract, told } = briefing;
  const standard: Standard = { sliceId, contract, told, windows: [...staged, ...outcome.granted] };
  return { standard, outcome, window_sha256: hashOfGiven() };
}

/** `replay` is that of the last attempt, and is absent if that has been flagged. */
async function whyNotAccepted(task: TaskResult, replay: Replay | undefined): Promise<string | undefined> {
  if (task.attempts.at(-1)?.outcome !== "accepted") return "as accepted, although its last attempt was not";
  const opinion = task.children.findLast(({ worker }) => worker === "reviewer")?.result;
  const said = isRecord(opinion) ? opinion.verdict : undefined;
  if ((task.second_opinion || said !== undefined) && said !== "approve")
    return "as accepted, although its reviewer did not approve";
  if (!replay) return undefined;

  const verdict = replay.output?.mayBeCode ? await validateResult(task, replay.standard) : replay.verdict;
  if (!verdict?.accepted) return `with a result that is rejected: ${verdict?.reason}`;
  // Through JSON, as it was stored.
  const due = JSON.parse(JSON.stringify({ result: verdict.value ?? null, citations: verdict.citations }));
  if (!isDeepStrictEqual(due.result, task.result ?? null)) return "with a result that is not its worker's answer";
  return isDeepStrictEqual(due.citations, task.citations)
    ? undefined
    : "with citations that are not its window's lines";
}

/** Code may have made the result out of the answer, but the result itself went through every other check. */
function validateResult({ result }: TaskResult, { windows, told, ...rest }: Standard): Promise<Verdict> {
  // A result cites inputs by their names in reports.
  const renamed = windows.map((window) => ({ ...window, name: window.file }));
  const standard = { ...rest, windows: renamed, told: [...told, ...windows.map(({ name }) => name)] };
  return validate({ text: JSON.stringify(result ?? null), cut_off: false }, ANYTHING, standard);
}
