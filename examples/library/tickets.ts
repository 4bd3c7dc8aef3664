// Sorts support tickets from strangers into a typed result: npx tsx examples/library/tickets.ts [MODEL]
import { fileURLToPath } from "node:url";
import { run } from "porthole-runtime";
import { z } from "zod";

const ticket = z.object({ topic: z.string().max(60), kind: z.enum(["bug", "wish", "question"]) });
const [model] = process.argv.slice(2);

const { results } = await run(
  {
    directory: fileURLToPath(new URL(".", import.meta.url)),
    inputs: ["inputs"],
    workers: [{ name: "sort", task: "Name this ticket's topic. Is it a bug, a wish or a question?", output: ticket }],
  },
  {
    workerModel: model,
    leadModel: model,
    signal: AbortSignal.timeout(20 * 60_000),
    onEvent: (event) => event.type === "attempt-ended" && console.error(`${event.task_id}: ${event.attempt.outcome}`),
  },
);

for (const task of results) {
  console.log(task.accepted ? `${task.result.kind}: ${task.result.topic}` : `not accepted: ${task.reason}`);
}
