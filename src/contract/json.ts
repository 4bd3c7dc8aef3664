import { isUtf8 } from "node:buffer";

const MAX_DEPTH = 32;

/** Parses JSON that nobody vouches for. What it returns is shallow enough for any recursive code to walk. */
export function parseJson(source: string | Buffer): { value: unknown } | { problem: string } {
  if (typeof source !== "string" && !isUtf8(source)) return { problem: "is not valid UTF-8" };
  const text = source.toString();
  if (nestsTooDeeply(text)) return { problem: `nests more than ${MAX_DEPTH} levels deep` };
  try {
    return { value: JSON.parse(text) };
  } catch {
    return { problem: "is not valid JSON" };
  }
}

function nestsTooDeeply(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') inString = !inString;
    else if (inString) index += char === "\\" ? 1 : 0;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > MAX_DEPTH) return true;
  }
  return false;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
