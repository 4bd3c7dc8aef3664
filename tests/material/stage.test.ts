import fc from "fast-check";
import { expect, it } from "vitest";
import { stage } from "../../src/material/stage.js";

const names = (...files: string[]) =>
  stage(files.map((file) => ({ file, start_line: 1, text: "x\n" }))).files.map(({ name }) => name);

it("keeps names that are safe, without the folders that all share", () => {
  expect(names("in/pkg/package.json", "in/pkg/lib/.eslintrc")).toEqual(["package.json", "lib/.eslintrc"]);
  expect(names("a b.txt", "A_b.txt", "../../etc/passwd", "-rf")).toEqual([
    "a_b.txt",
    "2-A_b.txt",
    "__/__/etc/passwd",
    "_rf",
  ]);
});

it("gives any set of names distinct paths that stay inside the mount", () => {
  const name = fc.string({ unit: fc.constantFrom("a", "A", "/", ".", "..", "\\", ":", ",", "-", "\0", "é", "\n") });
  const holds = (files: string[]) => {
    const staged = names(...files).map((path) => path.toLowerCase());
    expect(new Set(staged).size).toBe(files.length);
    for (const path of staged) {
      for (const segment of path.split("/")) expect(segment).toMatch(/^(?!\.\.|\.$|-)[\w.@+-]+$/);
      expect(staged.some((other) => other.startsWith(`${path}/`))).toBe(false);
    }
  };
  fc.assert(fc.property(fc.array(name, { maxLength: 6 }), holds), { seed: 1, numRuns: 500 });
});
