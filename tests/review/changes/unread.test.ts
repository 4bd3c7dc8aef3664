import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { dryRun, reviewJob } from "../../../src/index.js";
import { write } from "../../material/tree.js";
import { repository } from "./repository.js";

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"7".repeat(64)}\nsize 912\n`;
const plan = (directory, options = {}) => dryRun(reviewJob({ directory, diff: "main", ...options }));
const requiredIn = ({ unread }) => unread.flatMap(({ file, required }) => (required ? file : [])).sort();

it("requires the code that no analyser is given, and nothing that cannot run", async () => {
  const code = ["main.rs", "a.c", "deploy.pl", "Rakefile", "x.ipynb", "new.unknown", ".husky/pre-push"];
  const inert = ["README.md", "a.css", "a.json", "setup.cfg", "LICENSE-MIT", "LICENSE.APACHE2", ".npmignore", "a.svg"];
  const { root, commit } = repository();
  symlinkSync("README.md", join(root, "run.py"));
  symlinkSync("README.md", join(root, "index.md"));
  commit({
    ...Object.fromEntries([...code, ...inert].map((file) => [file, "x\n"])),
    "notes.txt": "#!/usr/bin/perl\n",
    "wide.txt": Buffer.from("\ufeff\u4e2d\u5b66\u4e2d\u5b66", "utf16le"),
    "table.csv": "a\0b\n",
    "install.py": POINTER,
    "ci.yml": POINTER,
    "photo.png": POINTER,
  });
  expect(requiredIn(await plan(root))).toEqual([...code, "ci.yml", "install.py", "notes.txt", "run.py"].sort());
  expect(requiredIn(await plan(root, { exclude: ["*", "!*.rs"] }))).toEqual(["main.rs"]);
  expect(requiredIn(await plan(root, { exclude: ["*", "!*.rs"], diff: undefined }))).toEqual(["main.rs"]);
  expect(requiredIn(await plan(root, { modelFindings: "block" }))).toEqual(["ci.yml", "install.py", "run.py"]);
});

it("gives Semgrep only the files that the operator's rule names", async () => {
  const { root, commit } = repository();
  commit({ "a.tpl": "x\n", "a.css": "x\n", "a.md": "x\n" });
  const semgrepRules = [{ rules: [{ id: "own", languages: ["generic"], paths: { include: ["*.tpl"] } }] }];
  const { slices, unread } = await plan(root, { semgrepRules, modelFindings: "off" });
  expect([slices.map(({ file }) => file), unread.map(({ file }) => file)]).toEqual([["a.tpl"], ["a.css", "a.md"]]);
});

it("notes a new file that is staged and not committed", async () => {
  const { root, git, slice } = repository({ "a.py": "x = 1\n" });
  write(root, { "new.py": "y = 2\n" });
  git("add", "new.py");
  expect((await slice()).notes).toContain("Uncommitted changes to new.py were not reviewed.");
});

it("reviews what a merge would bring back, whichever of two bases git names first", async () => {
  const { git, commit, reviewed } = repository({ "app.py": "flaw\n" });
  git("checkout", "-b", "fix");
  commit({ "app.py": "mended\n" });
  git("checkout", "main");
  commit({ "notes.txt": "notes\n" });
  git("checkout", "-B", "change");
  git("merge", "--strategy=ours", "fix", "-m", "Keep the flaw");
  git("checkout", "main");
  git("merge", "fix", "-m", "Mend it");
  commit({ "later.py": "x = 1\n" });
  git("checkout", "change");
  expect(git("merge-base", "--all", "main", "change").split("\n")).toHaveLength(2);
  expect(await reviewed()).toEqual(["app.py"]);
});
