import { expect, test } from "vitest";
import { ignoreFilesUnder } from "../../src/material/ignore-rules.js";
import { folderWith } from "./tree.js";

test("a rule that would take without end to match hides nothing, and the others still apply", () => {
  const isIgnored = ignoreFilesUnder(folderWith({ ".gitignore": `${"**/a/".repeat(12)}b\n**/a/**/c\n` }));
  expect(["b", "c", "d"].map((name) => isIgnored("a/".repeat(60) + name, false))).toEqual([false, true, false]);
});
