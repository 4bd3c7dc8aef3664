import { redact } from "./redact.js";

const WITHHELD = "[REDACTED:variable]";

type HasEnv = { env?: Record<string, unknown> };

/** A worker as a run's record keeps it: without the values of its variables that look like secrets. */
export function withoutSecretEnv<Worker extends object>(worker: Worker & HasEnv): Worker {
  if (!worker.env) return worker;
  const isSecret = (name: string, value: unknown) => redact(`${name}=${value}`).secrets.length > 0;
  const kept = Object.entries(worker.env).map(([name, value]) => [name, isSecret(name, value) ? WITHHELD : value]);
  return { ...worker, env: Object.fromEntries(kept) };
}

/** The names of the variables that `withoutSecretEnv` took the values of. */
export function withheldFrom({ env = {} }: HasEnv): string[] {
  return Object.keys(env).filter((name) => env[name] === WITHHELD);
}
