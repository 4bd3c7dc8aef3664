import { isUtf8 } from "node:buffer";
import { chmodSync, lstatSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fsPath } from "../../../src/contract/tree-stream.js";
import { patchedTree, saveFiles } from "../../../src/material/returned/index.js";
import { folderWith } from "../tree.js";
import { afterEditing, copyOf, gitApply, leavesOf, patchFile, treeAt } from "./rig.js";

const ODD = ["with space", " b ", 'q"uote', "back\\slash", "tab\t", "line\nfeed", "-rf", "é", "日本", "caf\udce9"];
const name = fc.oneof({ weight: 3, arbitrary: fc.constantFrom("a", "b", "c") }, fc.constantFrom(...ODD));
const path = fc.array(name, { minLength: 1, maxLength: 3 });
const line = fc.constantFrom(
  "one",
  "two",
  "",
  " ",
  "\r",
  "--- a/x",
  "++ b/x",
  "@@ -1 +1 @@",
  "\\ No newline",
  "\ufeffé",
);
const text = fc
  .tuple(fc.array(line, { maxLength: 30, size: "max" }), fc.constantFrom("\n", "\r\n"), fc.boolean())
  .map(([lines, end, ended]) => Buffer.from(lines.join(end) + (ended ? end : "")));
const content = fc.oneof(text, fc.uint8Array({ maxLength: 300, size: "max" }), fc.constant(Buffer.alloc(0)));

const making = fc.oneof(
  { weight: 4, arbitrary: fc.record({ path, content, mode: fc.constantFrom(0o644, 0o755) }) },
  fc.record({ path, target: fc.constantFrom("nowhere", "./no where", "no/whe\nre", "n\udce9") }),
);
const altering = fc.record({
  pick: fc.nat(),
  how: fc.constantFrom("delete", "chmod", "insert", "cut"),
  at: fc.nat(),
  text,
});

type Making = typeof making extends fc.Arbitrary<infer T> ? T : never;
type Altering = typeof altering extends fc.Arbitrary<infer T> ? T : never;

function make(root: string, step: Making) {
  let place = root;
  for (const [depth, part] of step.path.entries()) {
    place = join(place, part);
    const isLast = depth === step.path.length - 1;
    if (!isLast && lstatSync(fsPath(place), { throwIfNoEntry: false })?.isDirectory()) continue;
    rmSync(fsPath(place), { recursive: true, force: true });
    if (!isLast) mkdirSync(fsPath(place));
  }
  if ("target" in step) symlinkSync(fsPath(step.target), fsPath(place));
  else writeFileSync(fsPath(place), step.content, { mode: step.mode });
}

function alter(root: string, { pick, how, at, text }: Altering) {
  const { entries } = treeAt(root);
  const entry = entries[pick % entries.length];
  if (!entry) return;
  const place = fsPath(join(root, entry.path));
  if (how === "delete") rmSync(place, { recursive: true });
  else if (entry.kind !== "file") return;
  else if (how === "chmod") chmodSync(place, entry.mode ^ 0o111);
  else {
    const old = readFileSync(place);
    const cut = at % (old.length + 1);
    const middle = how === "insert" ? text : Buffer.alloc(0);
    writeFileSync(place, Buffer.concat([old.subarray(0, cut), middle, old.subarray(how === "cut" ? cut + 9 : cut)]));
  }
}

test("any edits to any tree come back exactly: as a list, a patch, saved files and a tree", async () => {
  const edits = fc.array(fc.oneof(making, altering), { minLength: 1, maxLength: 12, size: "max" });
  const seen = new Set<string>();
  await fc.assert(
    fc.asyncProperty(fc.array(making, { maxLength: 12, size: "max" }), edits, async (start, steps) => {
      const root = folderWith();
      for (const step of start) make(root, step);
      const { returned, workspace } = await afterEditing(root, (copy) => {
        for (const step of steps) "how" in step ? alter(copy, step) : make(copy, step);
      });
      const [before, after] = [leavesOf(treeAt(root)), leavesOf(treeAt(workspace))];
      const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
        (at) => before.get(at) !== after.get(at),
      );

      expect(returned).toMatchObject({ refused: [] });
      expect(returned.changes).toEqual(
        differing
          .sort()
          .map((at) => ({ path: at, change: !before.has(at) ? "added" : after.has(at) ? "modified" : "deleted" })),
      );
      const shape = (tree: ReturnType<typeof treeAt>) =>
        tree.entries.map((entry) => `${entry.path} ${entry.kind}`).sort();
      expect(shape(patchedTree(returned))).toEqual(shape(treeAt(workspace)));
      expect(leavesOf(patchedTree(returned))).toEqual(after);

      const out = folderWith();
      expect((await saveFiles(returned, out)).refused).toEqual([]);
      expect(leavesOf(treeAt(out))).toEqual(new Map([...after].filter(([at]) => differing.includes(at))));

      const patch = await patchFile(returned);
      const bytes = readFileSync(patch.path);
      expect(isUtf8(bytes)).toBe(true);
      if (differing.length === 0) return void expect(bytes).toHaveLength(0);
      const applied = copyOf(root);
      gitApply(applied, patch.path);
      expect(leavesOf(treeAt(applied))).toEqual(after);
      for (const [kind] of bytes.toString().matchAll(/^(GIT binary|old mode|deleted file mode 120000|@@ -[2-9])/gm)) {
        seen.add(kind.slice(0, 4));
      }
    }),
    { seed: 11, numRuns: 50 },
  );
  expect([...seen].sort()).toEqual(["@@ -", "GIT ", "dele", "old "]);
}, 120_000);
