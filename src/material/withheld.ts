// What a run's record does not keep of a worker: the secrets that were typed into its variables, commands and scripts.
import { isDeepStrictEqual } from "node:util";
import { redact } from "./redact.js";
import { findSecrets } from "./secrets/find.js";

const MARK = "[REDACTED:";
const WITHHELD = `${MARK}variable]`;

interface Typed {
  env?: Record<string, unknown>;
  command?: readonly string[];
  prepare?: string;
  checks?: readonly unknown[];
}

/** The words are read as one line, since a secret is often known only by the flag before it. */
export function redactCommand(words: readonly string[]): string[] {
  const secrets = findSecrets(words.join(" "));
  let offset = 0;
  return words.map((word) => {
    const from = offset;
    offset += word.length + 1;
    const inWord = secrets.filter(({ start, end }) => start < from + word.length && end > from);
    const hidden = inWord.reduceRight(
      (text, { start, end, kind }) =>
        `${text.slice(0, Math.max(0, start - from))}${MARK}${kind}]${text.slice(end - from)}`,
      word,
    );
    return redact(hidden).text;
  });
}

export function withoutSecrets<Worker extends object>(worker: Worker & Typed): Worker {
  const { env, command, prepare, checks } = worker;
  const isSecret = (name: string, value: unknown) => redact(`${name}=${value}`).secrets.length > 0;
  const variables = Object.entries(env ?? {}).map(([name, value]) => [name, isSecret(name, value) ? WITHHELD : value]);
  return {
    ...worker,
    ...(env && { env: Object.fromEntries(variables) }),
    ...(command && { command: redactCommand(command) }),
    ...(prepare && { prepare: redact(prepare).text }),
    ...(checks && { checks: checks.map((check) => withoutSecrets(check as object)) }),
  };
}

/** The names of the variables that `withoutSecrets` took the values of. */
export function withheldVariables({ env = {} }: Typed): string[] {
  return Object.keys(env).filter((name) => env[name] === WITHHELD);
}

/** Whether `withoutSecrets` changes what the worker runs. */
export function hasTypedSecret({ env: _, ...worker }: Typed): boolean {
  return !isDeepStrictEqual(withoutSecrets(worker), worker);
}
