import type { Severity } from "../contract/severity.js";

const CODES = {
  bold: "1",
  dim: "2",
  green: "32",
  yellow: "33",
  red: "31",
  critical: "1;31",
  high: "31",
  medium: "33",
  low: "36",
  none: "2",
};

export type Style = (look: keyof typeof CODES | Severity, text: string) => string;

export function styleFor(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): Style {
  const coloured = stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return (look, text) => (coloured ? `\x1b[${CODES[look]}m${text}\x1b[0m` : text);
}
