import { type JsonSchema, TOOLS } from "../contract/contract.js";
import type { Message, ModelWork, WorkerFrame } from "../contract/frames.js";
import { isRecord, parseJson } from "../contract/json.js";
import { formatAt } from "../contract/protocol.js";
import { modelAt } from "../models/connect.js";
import type { Model } from "../models/model.js";
import type { Link } from "./link.js";
import { listFiles, showFiles } from "./mount.js";
import { type Action, LOCAL_TOOLS, type ToolContext } from "./tools.js";

export type Ending = { text: string; cut_off: boolean } | Extract<WorkerFrame, { type: "failed" }>;

/** Check the budget, ask, act. */
export async function think(work: ModelWork, context: ToolContext): Promise<Ending> {
  const { link, files } = context;
  const model = work.route ? modelAt(work.route) : relayed(link);
  const material = work.prompt.show_files ? showFiles(files) : listFiles(files);
  const messages: Message[] = [
    { role: "system", content: work.prompt.system },
    { role: "user", content: [work.prompt.opening, material, work.prompt.closing].join("\n\n") },
  ];
  let formats = work.formats;

  for (let step = 1; step <= work.steps; step++) {
    const reply = await model.chat({ ...work, messages, format: formatAt(formats, step, work.steps) });
    if ("fault" in reply)
      return {
        type: "failed",
        failure: reply.fault,
        reason: brief(reply.reason),
        retry_after_ms: reply.retry_after_ms,
      };
    if (work.route) link.send({ type: "called", usage: reply.usage, ignored_schema: reply.ignored_schema });

    const action = work.tools.length > 0 ? actionIn(reply.text) : undefined;
    if (!action || (step === work.steps && isResult(action, formats.last)))
      return { text: reply.text, cut_off: reply.cut_off };
    if (action.tool === "answer") return { text: JSON.stringify(action.result ?? null), cut_off: false };
    if (action.tool === "give_up") return { type: "failed", failure: "gave-up", reason: brief(action.reason) };
    if (step === work.steps) break;

    const tool = work.tools.find((granted) => granted === action.tool);
    const local = tool && LOCAL_TOOLS[tool];
    if (local) link.send({ type: "used", tool, detail: brief(reply.text) });
    const outcome = local ? { text: await local(action, context) } : await link.request({ type: "ask", action });
    if ("formats" in outcome && outcome.formats) formats = outcome.formats;
    const next = step + 1 === work.steps ? "No more tools can be used. Give the result alone." : "Go on.";
    messages.push({ role: "assistant", content: reply.text }, { role: "user", content: `${outcome.text}\n\n${next}` });
  }
  return { type: "failed", failure: "budget-spent", reason: `no answer after ${work.steps} steps` };
}

/** The relay speaks Ollama's protocol, whatever the server behind it does. */
function relayed(link: Link): Model {
  return modelAt({ api: "ollama", url: "http://relay" }, async ({ url, method, body = "" }) => {
    const reply = await link.request({ type: "http", method, path: new URL(url).pathname, body });
    return { status: reply.status, body: [Buffer.from(reply.text)] };
  });
}

function actionIn(text: string): Action | undefined {
  const json = parseJson(text);
  return "value" in json && isRecord(json.value) && typeof json.value.tool === "string" ? json.value : undefined;
}

/** The last step asks for the result alone, and a result may have a field named `tool` of its own. */
function isResult({ tool }: Action, { properties }: JsonSchema): boolean {
  return (isRecord(properties) && "tool" in properties) || !["answer", "give_up", ...TOOLS].includes(String(tool));
}

function brief(value: unknown): string {
  return String(value).slice(0, 1000);
}
