import { symlinkSync } from "node:fs";
import { expect, it } from "vitest";
import { findFiles, rootOf } from "../../src/material/find.js";
import { folderWith } from "./tree.js";

// Fingerprints that users have stored depend on these names.
it.each([
  [["logs"], ["logs/a/app.log", "logs/db.log"], ["a/app.log", "db.log"]],
  [
    ["logs/db.log", "logs"],
    ["logs/db.log", "logs/a/app.log"],
    ["db.log", "a/app.log"],
  ],
  [["**/*.log"], ["logs/a/app.log", "logs/db.log", "old/db.log"], ["app.log", "logs/db.log", "old/db.log"]],
  [["../far"], ["far/db.log"], ["db.log"]],
])("names the files of %j", async (inputs, full, short) => {
  const top = folderWith({
    "here/logs/a/app.log": "",
    "here/logs/db.log": "",
    "here/old/db.log": "",
    "far/db.log": "",
  });
  const cwd = `${top}/here`;
  const roots = inputs.map((input) => rootOf(input, cwd));
  const namesWith = async (shortNames: boolean) =>
    (await findFiles(roots, { cwd, shortNames })).files.map(({ file }) => file);
  expect([await namesWith(false), await namesWith(true)]).toEqual([full, short]);
});

it("does not give what it leaves out the name of a file that it reads", async () => {
  const cwd = folderWith({ "a/app.log": "", "b/other.log": "" });
  symlinkSync("gone", `${cwd}/b/app.log`);
  const found = await findFiles([rootOf("a", cwd), rootOf("b", cwd)], { cwd, shortNames: true });
  expect(found).toMatchObject({ files: [{ file: "app.log" }, { file: "other.log" }], unread: [{ file: "b/app.log" }] });
});
