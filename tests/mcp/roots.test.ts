import { execFileSync } from "node:child_process";
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { execJob } from "../../src/apps/exec/index.js";
import { dryRun } from "../../src/index.js";
import { compileJob } from "../../src/library/compile.js";
import { Roots } from "../../src/mcp/roots.js";
import { toolsFor } from "../../src/mcp/tools.js";
import { listRuns } from "../../src/runs/list.js";
import { gitIn, repository } from "../review/changes/repository.js";
import type { Json } from "../rig/ollama.js";
import { modelFlags, ollamaFor, project } from "../rig/project.js";
import { COUNT_JOB, connect } from "./client.js";

/** `open` is the root. `open-not` lies beside it, and has links leading to it. */
function folders() {
  const user = project({
    "open/logs/a.log": "ERROR the disk failed\n",
    "open-not/secret.log": "ERROR the vault failed\n",
  });
  const at = (path: string) => join(user.dir, path);
  symlinkSync(at("open-not"), at("open/folder-link"));
  symlinkSync(at("open-not/secret.log"), at("open/logs/link.log"));
  return { ...user, at };
}

/** The paths that a call would read, with these roots. */
async function readBy(folders: string[], name: string, input: Json) {
  const roots = await Roots.open(folders);
  const job = { name: "count", inputs: [], workers: [{ name: "lines", command: ["wc"] }] };
  const tool = toolsFor(roots, [job]).find((tool) => tool.name === name);
  const { inputs } = await dryRun(await roots.confine(tool.job(tool.input.parse(input))));
  return inputs.map(({ path }) => path);
}

describe.for(["triage", "review", "count"])("%s", (name) => {
  test.for([
    "../open-not/secret.log",
    "../open-not",
    "../open-not/*.log",
    "folder-link",
    "folder-link/*",
    "logs/link.log",
    "ABSOLUTE",
  ])("reads %s only once that is under a root", async (path) => {
    const { at } = folders();
    const input = { paths: [path.replace("ABSOLUTE", at("open-not/secret.log"))] };
    await expect(readBy([at("open")], name, input)).rejects.toThrow("under the roots");
    expect(await readBy([at("open"), at("open-not")], name, input)).toEqual([at("open-not/secret.log")]);
  });

  test.for([".", "logs", "**/*.log", "*/*", "{logs,open-not}/*"])("finds only what is inside for %s", async (path) => {
    const { at } = folders();
    expect(await readBy([at("open")], name, { paths: [path] })).toEqual([at("open/logs/a.log")]);
  });

  test("refuses standard input, a FIFO, and a glob that climbs", async () => {
    const { at } = folders();
    execFileSync("mkfifo", [at("open/pipe")]);
    const read = (path: string) => readBy([at("open")], name, { paths: [path] });
    await expect(read("-")).rejects.toThrow("carries the protocol");
    await expect(read("pipe")).rejects.toThrow("is not a file or folder");
    for (const glob of ["*/../../open-not/*", "{none,../open-not}/*", `{none,${at("open-not")}}/*`])
      await expect(read(glob)).rejects.toThrow(/No file matches|under the roots/);
  });
});

test("a baseline is confined too, even one whose name differs from a link's by a space", async () => {
  const { at, write } = folders();
  write({ "open/folder-link ": "INFO fine\n" });
  const read = (baseline: string, ...more: string[]) =>
    readBy([at("open"), ...more], "triage", { paths: ["logs/a.log"], baseline });
  for (const baseline of ["../open-not", "folder-link", "folder-link "]) {
    await expect(read(baseline)).rejects.toThrow("under the roots");
    expect(await read(baseline, at("open-not"))).toEqual([at("open/logs/a.log")]);
  }
  await expect(read("-")).rejects.toThrow("carries the protocol");
});

describe("a diff is read only once all of its repository is under the roots", () => {
  const linkObjects = (root: string, open: string, part: string) => {
    gitIn(root, "gc", "--quiet");
    gitIn(open, "clone", "--quiet", root, ".");
    rmSync(join(open, ".git", part), { recursive: true });
    symlinkSync(join(root, ".git", part), join(open, ".git", part));
  };

  test.for<[string, (root: string, open: string) => unknown]>([
    ["a root inside a repository", (root) => join(root, "sub")],
    ["a linked worktree", (root, open) => void gitIn(root, "worktree", "add", "--detach", open)],
    ["borrowed objects", (root, open) => void gitIn(open, "clone", "--quiet", "--shared", root, ".")],
    ["a link for .git", (root, open) => symlinkSync(join(root, ".git"), join(open, ".git"))],
    ["a link for the objects", (root, open) => linkObjects(root, open, "objects")],
  ])("%s", async ([, arrange]) => {
    const { root, commit } = repository({ "sub/a.py": "x = 1\n" });
    commit({ "secret.py": "y = 2\n" });
    const { dir } = project();
    const open = (arrange(root, dir) as string | undefined) ?? dir;
    await expect(readBy([open], "review", { diff: "HEAD~1" })).rejects.toThrow("wholly under the roots");
    expect(await readBy([open, root], "review", { diff: "HEAD~1" })).toHaveLength(1);
  });

  test("a link among the objects, and a path beside the repository", async () => {
    const { root, commit, git } = repository();
    commit({ "a.py": "y = 2\n" });
    git("gc", "--quiet");
    const read = (paths?: string[]) => readBy([root], "review", { diff: "main", paths });
    expect(await read(["a.py"])).toEqual([root]);
    await expect(read([".."])).rejects.toThrow("is not in the repository");
    const outside = join(project().dir, "pack");
    renameSync(join(root, ".git/objects/pack"), outside);
    symlinkSync(outside, join(root, ".git/objects/pack"));
    await expect(read()).rejects.toThrow("wholly under the roots");
  });
});

test("a caller is refused with a reason, and can set nothing of the operator's", async () => {
  const user = folders();
  const { call } = await connect(user, ["--root", "open", ...modelFlags(await ollamaFor())]);
  const refusal = (text: string) => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });
  expect(await call("triage", { paths: ["folder-link"] })).toMatchObject(refusal("This server reads only under"));
  for (const name of ["ollama", "worker_model", "network", "shell", "allow_cloud", "accept_unenforced", "runs_dir"])
    expect(await call("triage", { paths: ["logs"], [name]: "x" })).toMatchObject(refusal(name));
  expect(listRuns(user.runsDir)).toEqual([]);
  // With no such argument it gets as far as the engine, which is not there.
  const { content } = await call("triage", { paths: ["logs"] });
  expect(content[0].text).toContain("no-engine.sock");
});

test.for([
  [[], "--root"],
  [["--root", "absent"], "is not a folder"],
  [["--root", "open-not", "--job", "open/count.yaml"], "under the roots"],
  [["--root", "open", "--job", "open/count.yaml", "--job", "open/count.yaml"], "Two tools"],
  [["--root", "open", "--job", "open/count.yaml"], ""],
] as const)("starting with %j says %j", async ([flags, message]) => {
  const user = folders();
  user.write({ "open/count.yaml": COUNT_JOB });
  expect(await user.cli(["mcp", ...flags])).toEqual({
    code: message ? 2 : 0,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("a copy of a linked worktree has its history only once that is under the roots", async () => {
  const { root } = repository({ "a.py": "x = 1\n" });
  const { dir } = project();
  gitIn(root, "worktree", "add", "--detach", dir);
  async function copied(folders: string[]) {
    const roots = await Roots.open(folders);
    const job = await roots.confine(execJob({ path: dir, command: ["true"] }));
    expect(job.ignore ?? []).toEqual((await roots.folder(".")).ignore);
    const { entries } = await (await compileJob(job)).slicer.tree({ path: dir, name: "." });
    return entries.map(({ path }) => path);
  }
  expect(await copied([dir])).toEqual(["a.py"]);
  expect(await copied([dir, root])).toContain(".git/HEAD");
});
