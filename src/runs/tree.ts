import type { Attempt } from "../contract/result.js";
import type { Trace } from "./trace.js";

export interface TaskNode {
  task_id: string;
  slice_id: string;
  verdict: "accepted" | "not accepted" | "unfinished";
  reason: string | null;
  cached: boolean;
  /** That of its last attempt. Null for a command. */
  model: string | null;
  /** Of all its attempts. Those of a worker that delegates include its children's. */
  tokens: number;
  ms: number;
  /** Those from before the run was resumed are here too. */
  attempts: AttemptNode[];
  children: TaskNode[];
}

export interface AttemptNode extends Pick<Attempt, "attempt_id" | "model" | "cause" | "reason" | "tokens" | "ms"> {
  outcome: Attempt["outcome"] | "unfinished";
  /** In the order in which they started. One with no exit code went down with its container. */
  commands?: { command: string[]; exit_code: number | null }[];
}

/** Every task that a run started, under the one that caused it. It needs only the trace, so a killed run has one too. */
export function treeOf({ events }: Trace): TaskNode[] {
  const top: TaskNode[] = [];
  const tasks = new Map<string, TaskNode>();
  const attempts = new Map<string, { node: AttemptNode; startedMs: number }>();

  function attemptOf(taskId: string, attempt_id: string, model: string | null, time: string): AttemptNode {
    const known = attempts.get(attempt_id);
    if (known) return known.node;
    const node: AttemptNode = { attempt_id, model, outcome: "unfinished", cause: null, reason: null, tokens: 0, ms: 0 };
    attempts.set(attempt_id, { node, startedMs: Date.parse(time) });
    tasks.get(taskId)?.attempts.push(node);
    return node;
  }

  for (const event of events) {
    if (event.type === "task-started") {
      const { task_id, slice_id, parent_id } = event;
      const open = { verdict: "unfinished" as const, reason: null, cached: false };
      const known = tasks.get(task_id);
      const task = { task_id, slice_id, ...open, model: null, tokens: 0, ms: 0, attempts: [], children: [] };
      if (known) Object.assign(known, open);
      else (tasks.get(parent_id ?? "")?.children ?? top).push(task);
      tasks.set(task_id, known ?? task);
    } else if (event.type === "attempt-started") {
      attemptOf(event.task_id, event.attempt_id, event.model, event.time);
    } else if (event.type === "model-call") {
      const open = attempts.get(event.attempt_id ?? "");
      if (open?.node.outcome !== "unfinished") continue;
      open.node.tokens += event.prompt_tokens + event.output_tokens;
      open.node.ms = Date.parse(event.time) - open.startedMs;
    } else if (event.type === "command-started") {
      const node = attempts.get(event.attempt_id)?.node;
      if (!node) continue;
      node.commands ??= [];
      node.commands.push({ command: event.command, exit_code: null });
    } else if (event.type === "command-ended") {
      const command = attempts.get(event.attempt_id)?.node.commands?.[event.number - 1];
      if (command) command.exit_code = event.exit_code;
    } else if (event.type === "attempt-ended") {
      const { attempt_id, model, outcome, cause, reason, tokens, ms } = event.attempt;
      Object.assign(attemptOf(event.task_id, attempt_id, model, event.time), { outcome, cause, reason, tokens, ms });
    } else if (event.type === "task-ended") {
      const { task_id, accepted, reason, cached = false } = event.task;
      Object.assign(tasks.get(task_id) ?? {}, { verdict: accepted ? "accepted" : "not accepted", reason, cached });
    }
  }

  for (const task of tasks.values()) {
    task.model = task.attempts.at(-1)?.model ?? null;
    task.tokens = task.attempts.reduce((sum, { tokens }) => sum + tokens, 0);
    task.ms = task.attempts.reduce((sum, { ms }) => sum + ms, 0);
  }
  return top.sort((a, b) => a.task_id.localeCompare(b.task_id, "en", { numeric: true }));
}
