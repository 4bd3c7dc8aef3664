import type { SliceSummary } from "../contract/result.js";
import { clip, plural, printable } from "../contract/text.js";
import type { AttemptNode, TaskNode } from "../runs/tree.js";
import { placeOf } from "./coverage.js";
import type { Style } from "./style.js";

const MAX_REASON_CHARS = 160;

const LOOKS = {
  accepted: "green",
  "not accepted": "red",
  rejected: "yellow",
  failed: "red",
  unfinished: "yellow",
} as const;

/** Each task with its model, verdict, tokens and time, and below it its attempts and children. */
export function treeReport(tasks: readonly TaskNode[], slices: readonly SliceSummary[], style: Style): string {
  const places = new Map(slices.map((slice) => [slice.slice_id, placeOf(slice)]));

  function taskLines(task: TaskNode, title: string): string[] {
    // A lone attempt that went as its task did has nothing to add.
    const attempts = task.attempts.length === 1 && task.verdict !== "not accepted" ? [] : task.attempts;
    const toldBelow = attempts.some(({ reason }) => reason && task.reason?.endsWith(reason));
    const cost = task.attempts.length === 0 ? "" : task.cached ? `${modelOf(task)}, from the cache` : costOf(task);
    return [
      line(title, task.verdict, cost, toldBelow ? null : task.reason),
      ...branches([
        ...attempts.map((attempt) => [attemptLine(attempt)]),
        ...commandLines(task.attempts.at(-1)),
        ...task.children.map((child) => taskLines(child, child.task_id.replace(`${task.task_id}.`, ""))),
      ]),
    ];
  }

  function attemptLine(attempt: AttemptNode): string {
    const { attempt_id, outcome, cause, reason } = attempt;
    return line(`attempt ${attempt_id.split("/").at(-1)}`, outcome, costOf(attempt), cause && `${cause}: ${reason}`);
  }

  /** A lone command is its task. */
  function commandLines({ commands = [] }: Partial<AttemptNode> = {}): string[][] {
    return (commands.length > 1 ? commands : []).map(({ command, exit_code }) => [
      `$ ${clip(printable(command.join(" ")), MAX_REASON_CHARS)}  ${style("dim", exit_code === null ? "cut off" : `exit ${exit_code}`)}`,
    ]);
  }

  function line(title: string, verdict: keyof typeof LOOKS, cost: string, reason: string | null): string {
    const why = reason && clip(printable(reason), MAX_REASON_CHARS);
    return [printable(title), style(LOOKS[verdict], verdict), cost && style("dim", printable(cost)), why]
      .filter(Boolean)
      .join("  ");
  }

  const lines = tasks.flatMap((task) => taskLines(task, `${task.task_id} ${places.get(task.slice_id) ?? ""}`));
  return [
    style("bold", "Tasks"),
    ...(lines.length > 0 ? lines : ["None was started."]).map((text) => `  ${text}`),
    "",
  ].join("\n");
}

function branches(blocks: readonly string[][]): string[] {
  return blocks.flatMap((lines, index) => {
    const [first, rest] = index === blocks.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((text, at) => (at === 0 ? first : rest) + text);
  });
}

function modelOf({ model }: TaskNode | AttemptNode): string {
  return model ?? "command";
}

function costOf(node: TaskNode | AttemptNode): string {
  return `${modelOf(node)}, ${plural(node.tokens, "token")}, ${(node.ms / 1000).toFixed(1)} s`;
}
