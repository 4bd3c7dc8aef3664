import type { TaskResult } from "../contract/result.js";
import { printable } from "../contract/text.js";

/** What a worker leaves behind for a person who walks the run's directory. Its own words stay in code blocks. */
export function noteOn(task: TaskResult): string {
  const link = (id: string) => `[${id}](../${id}/note.md)`;
  const attempts = task.attempts.map(({ attempt_id, outcome, cause }) => {
    const number = attempt_id.split("/").at(-1);
    return `- [Attempt ${number}](${number}/verdict.json): ${outcome}${cause ? ` (${cause})` : ""}`;
  });
  const words = task.accepted ? JSON.stringify(task.result ?? null, null, 2) : task.reason;
  return [
    `# ${task.task_id}: ${task.accepted ? "accepted" : "not accepted"}`,
    `Parent: ${task.parent_id ? link(task.parent_id) : "[the lead](../../result.json)"}`,
    words
      .split("\n")
      .map((line) => `    ${printable(line)}`)
      .join("\n"),
    `${[...attempts, ...task.children.map(({ task_id }) => `- Child: ${link(task_id)}`)].join("\n")}\n`,
  ].join("\n\n");
}
