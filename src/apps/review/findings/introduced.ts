// A tree of a change holds its files as they are, and as they were. Each old finding vouches for one that is still there.

import { groupBy } from "../../../contract/groups.js";
import type { Finding } from "../../../contract/result.js";
import type { Citation } from "../../../contract/slice.js";
import { canVouch } from "../changes/kinds.js";
import { isName, type Outline, type Site } from "./outline.js";

/** A command's finding, in one version of a file. */
export interface Sighting extends Site {
  finding: Finding;
  anchor: Citation;
  /** The file's name in that version. */
  file: string;
  outline: Outline;
  /** The statements of its other citations, such as where a value comes from. */
  sources: string[];
}

export interface OldSighting extends Sighting {
  /** What became of its file, unless that was deleted. */
  successor?: { file: string; outline: Outline };
}

export interface NewSighting extends Sighting {
  /** The change wrote its line. */
  isTouched: boolean;
}

interface Likeness {
  /** What the two must have in common. */
  keyOf(sighting: Sighting): string[];
  holds(old: OldSighting, now: NewSighting): boolean;
}

/** The ways in which a flaw is still the old one, surest first. */
const LIKENESSES: Likeness[] = [
  // It is where it was.
  {
    keyOf: ({ scope, flow }) => [scope.path, ...flow],
    holds: (old, now) => isSameFile(old, now) && !now.isTouched,
  },
  // It has a new layout or new names, or it has moved within its function.
  {
    keyOf: shapeOf,
    holds: (old, now) => isSameFile(old, now) && isSameScope(old, now) && isRenaming(old, now),
  },
  // Its function has a new name, or has moved to another file. If that is still there, this one is a copy.
  {
    keyOf: shapeOf,
    holds: (old, now) =>
      hasLeft(old) &&
      canVouch(old.file, now.file) &&
      (old.scope.routes === now.scope.routes || (isSameFile(old, now) && !now.isTouched)) &&
      isRenaming(old, now),
  },
  // The change edited what leads up to it, and left both it and its input alone.
  {
    keyOf: ({ statement, sources }) => [...statement, ...sources],
    holds: (old, now) => isSameFile(old, now) && !now.isTouched && isSameScope(old, now),
  },
];

/** Those of the `current` findings that no old one vouches for. */
export function introduced(current: readonly NewSighting[], old: readonly OldSighting[]): NewSighting[] {
  const [open, spare] = [new Set(current), new Set(old)];
  for (const { keyOf, holds } of LIKENESSES) {
    const key = (one: Sighting) => JSON.stringify([one.finding.rule, one.finding.severity, keyOf(one)]);
    const alike = groupBy(spare, key);
    for (const now of [...open].sort((a, b) => Number(a.isTouched) - Number(b.isTouched))) {
      const voucher = alike.get(key(now))?.find((one) => spare.has(one) && holds(one, now));
      if (voucher && spare.delete(voucher)) open.delete(now);
    }
  }
  return [...open];
}

function isSameFile(old: OldSighting, now: Sighting): boolean {
  return old.successor?.file === now.file;
}

/** A callback may have been put around it, or taken away. */
function isSameScope({ scope: a }: Sighting, { scope: b }: Sighting): boolean {
  const isWithin = a.path !== "" && b.path !== "" && (a.path.startsWith(b.path) || b.path.startsWith(a.path));
  return a.path === b.path || (isWithin && a.routes === b.routes);
}

function hasLeft({ scope, successor }: OldSighting): boolean {
  return scope.path === "" || !successor?.outline.has(scope);
}

/** The flow, with each name replaced by its number. */
function shapeOf({ flow, outline }: Sighting): string[] {
  const numbers = new Map<string, string>();
  return flow.map((token, index) => {
    if (!outline.hasNames || !isName(flow, index)) return token;
    if (!numbers.has(token)) numbers.set(token, `#${numbers.size}`);
    return numbers.get(token) ?? token;
  });
}

/** Two flows of one shape are the same only if each name that differs is gone. Otherwise another value is used. */
function isRenaming(old: Sighting, now: Sighting): boolean {
  const names = now.outline.namesIn(now.scope);
  return old.flow.every((token, index) => token === now.flow[index] || !names.has(token));
}
