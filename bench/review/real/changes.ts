// Real changes from npm and PyPI, in two halves: the rules were written with the "seen" half only.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { releasesOf } from "../changes.js";

export type Half = "seen" | "unseen";

export interface RealChange {
  name: string;
  half: Half;
  /** Absent for an ordinary release. */
  flaw?: { kind: string; at: string[] };
  /** Its last commit is the change. */
  repository(store: string): string;
}

interface Fix {
  flawed: string;
  fixed: string;
  kind: string;
  at?: string[];
}

export function realChanges(): RealChange[] {
  return [
    ...halved<Fix>("fixes.yaml", ({ fixed, flawed, kind, at = [] }) => ({
      versions: [fixed, flawed],
      flaw: { kind, at },
    })),
    ...halved<string[]>("releases.yaml", (versions) => ({ versions })),
  ];
}

/** Each registry's packages are put in the order of their names' SHA-256, and dealt to the halves in turn. */
function halved<Entry>(file: string, read: (entry: Entry) => { versions: string[] } & Pick<RealChange, "flaw">) {
  const listed: Record<string, Record<string, Entry>> = parse(readFileSync(new URL(file, import.meta.url), "utf8"));
  const hashOf = (name: string) => createHash("sha256").update(name).digest("hex");
  return Object.entries(listed).flatMap(([registry, packages]) =>
    Object.entries(packages)
      .sort(([a], [b]) => (hashOf(a) < hashOf(b) ? -1 : 1))
      .map(([name, entry], index): RealChange => {
        const { versions, flaw } = read(entry);
        return {
          name,
          flaw,
          half: index % 2 === 0 ? "seen" : "unseen",
          repository: (store) => releasesOf(registry, name, versions, join(store, name)),
        };
      }),
  );
}
