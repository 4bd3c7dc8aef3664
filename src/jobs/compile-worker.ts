import ignore from "ignore";
import type * as z from "zod";
import { type Contract, defaultSeconds, WINDOW_LIMITS, WORKSPACE_LIMITS } from "../contract/contract.js";
import { messageOf } from "../contract/errors.js";
import { isRecord } from "../contract/json.js";
import type { Slice, Window } from "../contract/slice.js";
import type { UserCheck, Worker } from "../lead/job.js";
import { Mistakes } from "../material/mistake.js";
import {
  COMMAND_OUTPUTS,
  NAMED_OUTPUTS,
  type Output,
  outputFromJsonSchema,
  outputFromZod,
} from "../validator/output.js";
import { textMatcher } from "./match-text.js";
import { ROLES } from "./roles.js";
import type { WorkerData } from "./schema.js";

/** The parts of a library's worker that a file cannot hold. */
export interface WorkerCode {
  output?: z.core.$ZodType;
  checks: UserCheck[];
}

export async function compileWorker(data: WorkerData, code: WorkerCode, index: number): Promise<Worker> {
  const mistake = (field: string, message: string) => new Mistakes([{ path: ["workers", index, field], message }]);
  const role = data.role && ROLES[data.role];
  const task = [role?.task, data.task].filter(Boolean).join("\n") || undefined;
  if (!task && !data.command) throw mistake("task", "A worker needs a task, a role or a command");
  if (task && data.command) throw mistake("command", "A worker has a task or a command, not both");
  if (data.command && data.tools?.length) throw mistake("tools", "A command has no model to use tools");
  for (const field of ["prepare", "exit_codes", "tally", "watch"] as const)
    if (data[field] && !data.command) throw mistake(field, "Only a command has this");
  if (data.watch && data.workspace === false) throw mistake("watch", "A watched command needs its workspace");
  const stray = Object.keys(data.when).find((key) => !data.after.includes(key.split(".")[0] ?? ""));
  if (stray) throw mistake("when", `"${stray}" must be "worker.field", for a worker that is listed in after`);

  const wanted = data.output ?? role?.output ?? (task ? "finding" : undefined);
  if (wanted === "sarif" && !data.command) throw mistake("output", "Only a command prints SARIF");
  const output = await outputFor(code.output, wanted, Boolean(data.command)).catch((error: unknown) => {
    throw mistake("output", `This is not a usable JSON Schema: ${messageOf(error)}`);
  });
  const tools = [...new Set(data.tools ?? role?.tools ?? [])];
  const steps = data.budget.steps ?? (tools.length > 0 ? 6 : 1);
  if (tools.length > 0 && steps < 2)
    throw mistake("budget", "A worker with tools needs two steps: to act, and to answer");
  if (data.scope.length > 0 && !tools.includes("context"))
    throw mistake("scope", 'Only the tool "context" reads these; add it to tools');
  if (data.constraints.max_words && !output) throw mistake("constraints", "Words are counted in an output; give one");
  const review =
    data.second_opinion === true
      ? "all"
      : data.second_opinion === "none"
        ? undefined
        : data.second_opinion || undefined;
  if (review && review !== "all" && !JSON.stringify(output?.schema ?? {}).includes('"severity"'))
    throw mistake("second_opinion", "This worker's output has no severity; give true to review every result");
  const { name: worker, image, watch, workspace = watch, env, sealed, criteria, on_failure } = data;
  const budget = {
    seconds: defaultSeconds({ kind: data.command ? "command" : "model", workspace }),
    tokens: tools.includes("delegate") ? 1_000_000 : 200_000,
    answer_tokens: 1024,
    ...(workspace ? WORKSPACE_LIMITS : WINDOW_LIMITS),
    ...data.budget,
    steps,
  };
  const owed = { output: output?.schema, criteria, ...data.constraints };
  const terms = { worker, image, workspace, env, sealed, ...owed, budget, on_failure };
  const { command, prepare, exit_codes = [0], tally, model, scope, delegation } = data;
  const contract: Contract = command
    ? {
        kind: "command",
        ...terms,
        command,
        prepare,
        exit_codes,
        tally,
        watch,
        ...(wanted === "sarif" && { sarif: true }),
      }
    : { kind: "model", ...terms, task: task ?? "", model, tools, scope, delegation };

  let fitsText: ((window: Window) => boolean) | undefined;
  try {
    fitsText = data.match?.text === undefined ? undefined : textMatcher(data.match.text);
  } catch (error) {
    throw mistake("match", messageOf(error));
  }
  const fitsName = matcher(data.match?.files ?? []);
  const matches = ({ windows }: Slice) =>
    !data.match ||
    windows.some(
      (window) => fitsName(window.file) || (window.executable && data.match?.programs) || fitsText?.(window),
    );
  return {
    contract,
    output,
    checks: [...code.checks, ...data.checks],
    review,
    hint: data.hint,
    after: data.after,
    matches,
    follows: (earlier) => Object.entries(data.when).every(([path, values]) => holds(earlier, path.split("."), values)),
    inScope: matcher(data.scope),
  };
}

async function outputFor(
  type: z.core.$ZodType | undefined,
  wanted: WorkerData["output"],
  isCommand: boolean,
): Promise<Output | undefined> {
  if (type) return outputFromZod(type);
  if (typeof wanted === "string")
    return outputFromZod(isCommand || wanted === "sarif" ? COMMAND_OUTPUTS[wanted] : NAMED_OUTPUTS[wanted]);
  return wanted && outputFromJsonSchema(wanted);
}

function matcher(patterns: readonly string[]): (file: string) => boolean {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (file) => rules.ignores(file);
}

/** A list on the way to the field holds if any of its items does. */
function holds(value: unknown, [key, ...rest]: string[], wanted: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => holds(item, key === undefined ? [] : [key, ...rest], wanted));
  if (key === undefined) return [wanted].flat().includes(value);
  return isRecord(value) && holds(value[key], rest, wanted);
}
