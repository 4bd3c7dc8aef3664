// What OpenAI's own API refuses, in its words, as its reference and public reports give them.
import { httpError, type Json, type Script } from "../rig/ollama.js";

/** Makes a scripted server refuse what OpenAI's does. `script` answers the rest. */
export function likeOpenai({ reasoning }: { reasoning: boolean }, script: Script = () => undefined): Script {
  return (chat) => {
    const { body } = chat;
    const { schema, strict } = body.response_format.json_schema;
    const flaw =
      schema.type === "object" ? strict && strictFlaw(schema) : `schema must be a JSON Schema of 'type: "object"'`;
    const complaint = [
      reasoning &&
        "max_tokens" in body &&
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      reasoning &&
        (body.temperature ?? 1) !== 1 &&
        "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
      !reasoning && "reasoning_effort" in body && "Unrecognized request argument supplied: reasoning_effort",
      flaw && `Invalid schema for response_format 'answer': In context=(), ${flaw}.`,
    ].find(Boolean);
    return complaint ? httpError(400, complaint) : script(chat);
  };
}

function strictFlaw(node: Json): string | undefined {
  if (node.anyOf) return node.anyOf.map(strictFlaw).find(Boolean);
  if (!node.type) return "schema must have a 'type' key";
  if ("maxLength" in node) return "'maxLength' is not permitted";
  if (node.type === "array") return node.items ? strictFlaw(node.items) : "array schema missing items";
  if (node.type !== "object") return undefined;
  if (node.additionalProperties !== false) return "'additionalProperties' is required to be supplied and to be false";
  if (Object.keys(node.properties).some((name) => !node.required.includes(name)))
    return "'required' is required to be supplied and to be an array including every key in properties";
  return Object.values(node.properties).map(strictFlaw).find(Boolean);
}
