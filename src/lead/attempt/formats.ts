import type { JsonSchema, ModelContract, ToolName } from "../../contract/contract.js";
import type { Formats } from "../../contract/frames.js";
import { isRecord } from "../../contract/json.js";
import type { NamedWindow } from "../../material/stage.js";
import { safeSchema } from "../../models/safe-schema.js";
import { choice, object, text } from "../../models/schemas.js";
import { citableLines, flowLines } from "../../validator/citations.js";

const MAX_CITATIONS = 3;
const SOURCE_AND_USE = { minItems: 2, maxItems: 2 };
/** A small model can repeat itself in free text until its tokens run out. */
const MAX_FINDING_CHARS = 400;

/**
 * The response schemas of one attempt. Tools are a union of actions, because Ollama's own tool calls need a model
 * that supports them and do not work together with a schema.
 */
export function formatsFor(
  contract: ModelContract,
  sliceId: string,
  windows: readonly NamedWindow[],
  shown: boolean,
): Formats {
  const lines = contract.flow ? flowLines(windows) : citableLines(windows);
  const last = narrow(safeSchema(contract.output ?? {}), sliceId, lines, contract.flow ? SOURCE_AND_USE : {});
  if (contract.tools.length === 0) return { first: last, between: last, last };
  const tools = contract.tools.map((tool) => action(tool, parameters(tool, contract, windows)));
  const between = { anyOf: [action("answer", { result: last }), ...tools, action("give_up", { reason: text(300) })] };
  // Left to choose, a small model answers at once, even about files that it has not opened.
  const mustAct = !shown || contract.tools.includes("shell");
  return { first: mustAct ? { anyOf: tools } : between, between, last };
}

/** Leaves the model no way to write another slice's id, or a line that it was not given. */
function narrow(schema: JsonSchema, sliceId: string, lines: readonly string[], count: JsonSchema): JsonSchema {
  const below = (child: unknown) => (isRecord(child) ? narrow(child, sliceId, lines, count) : child);
  if (Array.isArray(schema.anyOf)) return { anyOf: schema.anyOf.map(below) };
  if (schema.type === "array") return { ...schema, items: below(schema.items) };
  if (!isRecord(schema.properties)) return schema;
  const properties = Object.entries(schema.properties).map(([name, child]) => {
    if (!isRecord(child)) return [name, child];
    if (name === "slice_id") return [name, choice([sliceId])];
    if (name === "finding" && child.type === "string") return [name, { ...text(MAX_FINDING_CHARS), ...child }];
    if (name !== "evidence" || child.type !== "array") return [name, below(child)];
    const bounds =
      lines.length > 0
        ? { minItems: 1, maxItems: Math.max(MAX_CITATIONS, Number(child.minItems) || 0), ...count }
        : { maxItems: 0 };
    return [name, { ...bounds, ...child, items: choice(lines) }];
  });
  return { ...schema, properties: Object.fromEntries(properties) };
}

function parameters(
  tool: ToolName,
  contract: ModelContract,
  windows: readonly NamedWindow[],
): Record<string, JsonSchema> {
  const line = { type: "integer", minimum: 1 };
  const names = windows.map(({ name }) => name);
  switch (tool) {
    case "read":
      return { file: choice(names), start_line: line };
    case "search":
      return { text: text(100) };
    case "shell":
      return { command: text(1000) };
    case "context":
      return { file: text(200), start_line: line, end_line: line };
    case "delegate": {
      const path = choice([...new Set(names.map((name) => name.replace(/\/.*/, "")))]);
      const errand = object(
        { path, task: text(400) },
        { tools: { type: "array", items: choice(contract.tools), maxItems: 5 } },
      );
      return { tasks: { type: "array", items: errand, minItems: 1, maxItems: contract.delegation.children } };
    }
  }
}

function action(tool: string, properties: Record<string, JsonSchema>): JsonSchema {
  return object({ tool: choice([tool]), ...properties });
}
