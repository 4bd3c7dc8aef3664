import { createInterface } from "node:readline/promises";
import { isOn } from "../host/env.js";
import type { Progress, SetupContext } from "./context.js";

type Output = NodeJS.WritableStream & { isTTY?: boolean };

interface Terminal {
  input: NodeJS.ReadableStream & { isTTY?: boolean };
  output: Output;
  root: boolean;
}

const SMALLEST_SHOWN_BYTES = 1e6;

/** Set-up as a command runs it: questions and progress on stderr. */
export function terminalContext(
  flags: { yes?: boolean; offline?: boolean },
  env: NodeJS.ProcessEnv,
  { input, output, root }: Terminal = { input: process.stdin, output: process.stderr, root: process.getuid?.() === 0 },
): SetupContext {
  async function confirm(question: string): Promise<boolean> {
    if (flags.yes || root || isOn(env.CI)) return true;
    if (!input.isTTY || !output.isTTY) return false;
    const lines = createInterface({ input, output, terminal: false });
    output.write(`${question} [y/N] `);
    for await (const answer of lines) {
      lines.close();
      return /^y(es)?$/i.test(answer.trim());
    }
    return false;
  }
  return { env, offline: isOffline(flags, env), progress: progressOn(output), confirm };
}

export function isOffline(flags: { offline?: boolean }, env: NodeJS.ProcessEnv): boolean {
  return flags.offline === true || isOn(env.PORTHOLE_OFFLINE);
}

/** A terminal gets one line that is redrawn at each per cent. Anything else gets a line at each fifth. */
function progressOn(output: Output): Progress {
  const [clear, stepPercent] = output.isTTY ? ["\r\x1b[K", 1] : ["", 20];
  let shown = "";
  return {
    say: (message) => void output.write(`${clear}${message}\n`),
    transfer(what, doneBytes, totalBytes) {
      const percent = Math.floor((100 * doneBytes) / totalBytes / stepPercent) * stepPercent;
      const line = `  ${what}: ${percent}% of ${Math.round(totalBytes / 1e6)} MB`;
      if (totalBytes < SMALLEST_SHOWN_BYTES || line === shown) return;
      shown = line;
      output.write(`${clear}${line}${output.isTTY && percent < 100 ? "" : "\n"}`);
    },
  };
}
