// Gathers the acts that match a rule, each once.
import { clip } from "../contract/text.js";
import type { WatchFinding, Witness } from "../contract/watch.js";
import type { Act, Actor } from "./acts.js";
import { RULES, type Rule } from "./rules.js";

/** For each rule and witness apart, so that a flood of one kind hides no other. */
const MAX_FINDINGS = 25;
const MAX_DEED_CHARS = 400;
export const OVERFLOW: string = `did more of this kind than the ${MAX_FINDINGS} findings that are listed`;

export class Findings {
  /** By rule and witness, and then by identity. */
  readonly #groups = new Map<string, Map<string, WatchFinding>>();

  /** `suspects` are the processes that may be behind an act that the host saw. */
  add(act: Act, seen_by: Witness, suspects: readonly Actor[] = []): void {
    for (const rule of RULES) {
      const deed = rule.match(act);
      if (!deed) continue;
      const traced = seen_by === "host" ? [...this.#group(rule, "trace").values()] : [];
      if (traced.some(({ finding }) => finding.endsWith(` ${deed}.`))) return;
      const group = this.#group(rule, seen_by);
      const found = findingOf(rule, clip(deed, MAX_DEED_CHARS), act.by, seen_by);
      if (group.has(keyOf(found))) return;
      const kept =
        group.size < MAX_FINDINGS ? withSuspects(found, suspects) : findingOf(rule, OVERFLOW, undefined, seen_by);
      group.set(keyOf(kept), kept);
      return;
    }
  }

  list(): WatchFinding[] {
    return [...this.#groups.values()].flatMap((group) => [...group.values()]);
  }

  #group({ name }: Rule, witness: Witness): Map<string, WatchFinding> {
    const group = this.#groups.get(`${name} ${witness}`) ?? new Map<string, WatchFinding>();
    this.#groups.set(`${name} ${witness}`, group);
    return group;
  }
}

function findingOf({ name, severity }: Rule, deed: string, by: Actor | undefined, seen_by: Witness): WatchFinding {
  const { script, program, origins = [] } = by ?? {};
  const isOwnScript = program !== undefined && script !== undefined && program.file.endsWith(`/${script}`);
  const who = isOwnScript ? script : `${program?.name ?? "The command"}${script ? `, started by ${script},` : ""}`;
  const finding = `${clip(who, MAX_DEED_CHARS)} ${deed}.`;
  const actor = { process: program?.command, script, ...(origins.length > 0 && { origins: [...origins] }) };
  return { rule: name, severity, finding, identity: steady(finding), seen_by, deed, ...actor };
}

/** Two packages' scripts may have one name, such as `node -e`, and one must not hide the other. */
export function keyOf({ identity, origins: [origin] = [], seen_by }: WatchFinding): string {
  return `${identity}${seen_by === "trace" && origin?.installing ? origin.package : ""}`;
}

function withSuspects(found: WatchFinding, suspects: readonly Actor[]): WatchFinding {
  const [only] = suspects.length === 1 ? suspects : [];
  const origins = suspects.flatMap((suspect) => suspect.origins);
  const actor = only && { process: only.program.command, script: only.script };
  return { ...found, ...actor, ...(origins.length > 0 && { origins }) };
}

/** Without what is likely to be made up anew in each run: names under /tmp, and long words with digits in them. */
export function steady(text: string): string {
  return text
    .replace(/\/tmp\/[^\s,]+/g, "/tmp/*")
    .replace(/[A-Za-z\d]{8,}|\d{6,}/g, (word) => (/\d.*\d/.test(word) ? "*" : word));
}
