import { describe, expect, it } from "vitest";
import { changeSlicer } from "../../../src/apps/review/changes/index.js";
import { write } from "../../material/tree.js";
import { repository } from "./repository.js";

const python = { name: "python", takes: ({ file }) => file.endsWith(".py") };
const anything = { name: "anything", takes: () => true };

async function treesOf(cwd: string, options = {}) {
  const slicer = changeSlicer({ cwd, diff: "main", paths: [], windows: "none", treeWorkers: [python], ...options });
  const slicing = await slicer.slice({});
  const trees = await Promise.all(slicing.slices.map(({ tree }) => slicer.tree(tree)));
  const files = trees.map(({ entries }) =>
    Object.fromEntries(entries.filter(({ kind }) => kind === "file").map(({ path, source }) => [path, String(source)])),
  );
  return { ...slicing, files };
}

describe("the tree of a change", () => {
  it("has a worker's changed files as committed, their earlier versions, and nothing else", async () => {
    const { root, commit } = repository({ "app/a.py": "old\n", "same.py": "same\n" });
    commit({ "app/a.py": "new\n", "b.py": "added\n", "ruff.toml": "exclude = ['*']\n" });
    write(root, { "app/a.py": "uncommitted\n" });
    const { files, unread } = await treesOf(root);
    expect(files).toEqual([{ "app/a.py": "new\n", "porthole-before/app/a.py": "old\n", "b.py": "added\n" }]);
    expect(unread).toEqual([{ file: "ruff.toml", reason: "not code, so checked for secrets only" }]);
  });

  it("does not let a change pass its own file off as an earlier version", async () => {
    const { root, commit } = repository({ "a.py": "old\n" });
    commit({ "a.py": "new\n", "porthole-before/a.py": "new\n" });
    const { files, slices } = await treesOf(root);
    expect(files[0][`${slices[0].tree.earlier}/a.py`]).toBe("old\n");
    expect(files[0]["porthole-before/a.py"]).toBe("new\n");
  });

  it("comes from the disk without a diff, in batches that --max-slices does not cut", async () => {
    const { root } = repository(Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`f${n}.py`, "x\n"])));
    const { files, unread } = await treesOf(root, { diff: undefined, paths: ["*.py"] });
    expect(files.map((batch) => Object.keys(batch).length)).toEqual([200, 1]);
    expect(unread).toEqual([]);
  });

  it("requires a line that no window holds only where windows are the gate", async () => {
    const { commit, slice } = repository();
    commit({ "a.py": `${"x".repeat(9000)}\n` });
    const required = async (windows) => (await slice({ windows })).unread.map(({ required }) => required);
    expect(await Promise.all(["gate", "hints", "none"].map(required))).toEqual([[true], [undefined], []]);
  });
});

it("reports added suppressions and removed checks, and not their harmless look-alikes", async () => {
  const view = "def edit(request):\n    return save(request)\n";
  const cases = {
    "semgrep.js": ["run(x)\n", "run(x) // nosemgrep\n", "added-suppression"],
    "ruff.py": ["run(x)\n", "run(x)  # noqa: E501, S602\n", "added-suppression"],
    "file.py": ["run(x)\n", "# ruff: noqa\nrun(x)\n", "added-suppression"],
    "shell.sh": ["run\n", "# shellcheck disable=all\nrun\n", "added-suppression"],
    "flow.yml": ["on: push\n", "on: push # zizmor: ignore[dangerous-triggers]\n", "added-suppression"],
    "style.py": ["run(x)\n", "run(x)  # noqa: E501\n"],
    "indented.py": ["run(x)  # noqa\n", "if x:\n    run(x)  # noqa\n"],
    "decorator.py": [`@login_required\n${view}`, view, "removed-check"],
    "route.js": ['app.get("/a", requireAdmin, show);\n', 'app.get("/a", show);\n', "removed-check"],
    "owner.js": [
      "load();\nif (a.owner !== me) {\n  return res.status(403);\n}\ngo();\n",
      "load();\ngo();\n",
      "removed-check",
    ],
    "deleted.py": [`x = 1\n@login_required\n${view}`, "x = 1\n"],
    "moved.js": ['x();\napp.get("/a", requireAdmin, show);\n', 'app.use(requireAdmin);\nx();\napp.get("/a", show);\n'],
    "import.py": ["from auth import login_required\nx = 1\n", "x = 1\n"],
  };
  const version = (at: number) => Object.fromEntries(Object.entries(cases).map(([file, texts]) => [file, texts[at]]));
  const { commit, slice } = repository(version(0));
  commit(version(1));
  const { findings } = await slice({ treeWorkers: [anything] });
  expect(Object.fromEntries(findings.map(({ file, rule }) => [file, rule]))).toEqual(version(2));
  expect((await slice()).findings).toEqual([]);
});
