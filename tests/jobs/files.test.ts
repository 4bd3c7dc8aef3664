import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { endLineOf } from "../../src/contract/slice.js";
import { type FileSlicerOptions, type FileSlices, fileSlicer } from "../../src/jobs/files/index.js";
import { compileJob } from "../../src/library/compile.js";
import { FAKE_TOKEN, folderWith, numbered, write } from "../material/tree.js";

const slicerIn = (cwd: string, options: Partial<FileSlicerOptions> = {}) =>
  fileSlicer({ cwd, inputs: ["."], slices: { by: "file" }, ...options });

async function groups(cwd: string, options?: Partial<FileSlicerOptions>) {
  const { slices } = await slicerIn(cwd, options).slice({});
  return slices.map(({ windows }) => windows.map(({ file }) => file).join(" "));
}

describe("making slices", () => {
  const tree = { "p/a/x": "1\n", "p/a/y/z": "2\n", "p/b/x": "3\n", "p/loose": "4\n" };
  it.each<[FileSlices, string[]]>([
    [{ by: "file" }, Object.keys(tree)],
    [{ by: "all" }, ["p/a/x p/a/y/z p/b/x p/loose"]],
    [{ by: "directory" }, ["p/a/x p/a/y/z", "p/b/x", "p/loose"]],
    [{ by: "directory", depth: 2 }, Object.keys(tree)],
    [{ by: "list", list: [[{ file: "./p/loose" }, { file: "p/a/x" }], { file: "p/b/x" }] }, ["p/loose p/a/x", "p/b/x"]],
    [async (files) => files.filter(({ text }) => text === "3\n"), ["p/b/x"]],
  ])("by %j", async (slices, expected) => {
    expect(await groups(folderWith(tree), { inputs: ["p"], slices })).toEqual(expected);
  });

  it("by overlapping lines, and says where the limit stopped it", async () => {
    const slicer = slicerIn(folderWith({ a: numbered(10).join("") }), {
      slices: { by: "lines", lines: 4, overlap: 1 },
    });
    const windows = (await slicer.slice({})).slices.flatMap((slice) => slice.windows);
    expect(windows.map((window) => `${window.start_line}-${endLineOf(window)}`)).toEqual(["1-4", "4-7", "7-10"]);
    expect((await slicer.slice({ maxSlices: 2 })).unread).toEqual([
      { file: "a", reason: "from line 7: over --max-slices 2", required: true },
    ]);
  });

  it.each<[Partial<FileSlicerOptions>, string]>([
    [{ inputs: ["gone"] }, "does not exist"],
    [{ inputs: ["*.py"] }, "No file matches *.py"],
    [{ ignore: ["*"] }, "no file to read"],
    [{ slices: { by: "lines", lines: 2, overlap: 2 } }, "overlap"],
    [{ slices: { by: "list", list: [{ file: "../a" }] } }, "not a file under the inputs"],
    [{ slices: { by: "list", list: [{ file: "a", start_line: 9 }] } }, "has 1 lines"],
    [{ slices: () => [{ file: "a", start_line: 0 }] }, "start_line in a is 0"],
    [{ slices: () => JSON.parse('["a"]') }, "not a list of references"],
  ])("refuses %j", async (options, message) => {
    await expect(groups(folderWith({ a: "1\n" }), options)).rejects.toThrow(message);
  });
});

describe("finding files", () => {
  it("takes globs, and a name that only looks like one", async () => {
    const cwd = folderWith({ "s/a.sh": "", "s/b.py": "", "s/d/c.sh": "", "[id].ts": "", "i.ts": "" });
    expect(await groups(cwd, { inputs: ["s/*.sh", "[id].ts", "s/a.sh"] })).toEqual(["s/a.sh", "[id].ts"]);
    expect(await groups(cwd, { inputs: ["**/*.sh"] })).toEqual(["s/a.sh", "s/d/c.sh"]);
    expect(await groups(cwd, { inputs: ["s/[d]"] })).toEqual(["s/d/c.sh"]);
  });

  it("gives inputs outside cwd names of their own", async () => {
    const root = folderWith({ "here/a": "", "one/src/x": "", "two/src/x": "" });
    expect(await groups(join(root, "here"), { inputs: ["../one/src", "../two/src"] })).toEqual(["src/x", "two/src/x"]);
  });

  it("obeys ignore files at every depth, and tells what they hid", async () => {
    const cwd = folderWith({
      ".gitignore": "*.log\r\nbuild/\r\n",
      "s/.portholeignore": "!keep.log\n!build/\n/top\n",
      ...Object.fromEntries(
        ["s/a.log", "s/keep.log", "s/top", "s/d/top", "s/build/x", "s/...", "build/y"].map((name) => [name, ""]),
      ),
    });
    const options = { inputs: ["s"], ignore: [".portholeignore"], ignoreFiles: true };
    expect(await groups(cwd, options)).toEqual(["s/...", "s/build/x", "s/d/top", "s/keep.log"]);
    const hidden = "Ignore files left out s/a.log, s/top.";
    expect(await slicerIn(cwd, options).slice({})).toMatchObject({ notes: [hidden], hidden });
    expect(await groups(cwd, { inputs: ["build", "s/a.log"], ignoreFiles: true })).toEqual(["build/y", "s/a.log"]);
  });

  it("lets no ignore file hide anything unless the job says so", async () => {
    const directory = folderWith({
      ".gitignore": "flaw.js\n",
      "s/.portholeignore": "*",
      "s/flaw.js": "",
      "s/x.md": "",
    });
    const workers = [{ name: "read", task: "Read it." }];
    const job = await compileJob({ directory, inputs: ["s"], ignore: ["*.md"], workers });
    const { inputs, hidden } = await job.slicer.slice({});
    expect([inputs.map(({ file }) => file), hidden]).toEqual([["s/.portholeignore", "s/flaw.js"], undefined]);
  });

  it("lists what it cannot take, and requires only what has content", async () => {
    const cwd = folderWith({ a: "", huge: "" });
    truncateSync(join(cwd, "huge"), 33 * 2 ** 20);
    symlinkSync(join(folderWith({ canary: "x" }), "canary"), join(cwd, "link"));
    execFileSync("mkfifo", [join(cwd, ".gitignore")]);
    const { unread } = await slicerIn(cwd).slice({});
    expect(unread.map(({ file, required }) => [file, required])).toEqual([
      [".gitignore", undefined],
      ["link", undefined],
      ["huge", true],
    ]);
    expect((await slicerIn(cwd, { slices: { by: "list", list: [{ file: "a" }] } }).slice({})).unread).toEqual([]);
  });
});

describe("reading files", () => {
  const text = "the café opens early\r\nno final newline";
  const windowFor = async (content: string | Buffer) =>
    (await slicerIn(folderWith({ a: content })).slice({})).slices[0]?.windows[0];

  it.each([
    ["UTF-8", Buffer.from(text)],
    ["UTF-8 with a mark", Buffer.from(`\uFEFF${text}`)],
    ["UTF-16LE", Buffer.from(`\uFEFF${text}`, "utf16le")],
    ["UTF-16LE with no mark", Buffer.from(text, "utf16le")],
    ["UTF-16BE", Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
    ["Latin-1", Buffer.from(text, "latin1")],
  ])("decodes %s", async (_, bytes) => {
    expect(await windowFor(bytes)).toEqual({ file: "a", start_line: 1, text });
  });

  it("keeps an empty file, and a binary one apart from its secrets", async () => {
    const bytes = String.fromCharCode(...Array(256).keys());
    expect(await windowFor("")).toMatchObject({ text: "" });
    expect(await windowFor(Buffer.from(bytes + FAKE_TOKEN, "latin1"))).toMatchObject({
      text: `${bytes}[REDACTED:github-token]`,
      binary: true,
    });
  });

  it("redacts a key whose markers are outside the window, and reads it again alike", async () => {
    const key = `-----BEGIN PRIVATE ${"KEY"}-----\n${`${"Fake".repeat(16)}\n`.repeat(3)}`;
    const cwd = folderWith({ a: key });
    chmodSync(join(cwd, "a"), 0o755);
    const range = { start_line: 3, end_line: 9 };
    const { slices, inputs } = await slicerIn(cwd, { slices: () => [{ file: "a", ...range }] }).slice({});
    const window = { file: "a", start_line: 3, text: "[REDACTED:private-key]\n".repeat(2), executable: true };
    expect(slices).toEqual([{ windows: [window], tree: { path: cwd, name: ".", only: ["a"] } }]);

    const reread = () => Promise.all(inputs.map((input) => slicerIn(folderWith()).read(input, range)));
    expect(await reread()).toEqual([window]);
    rmSync(join(cwd, "a"));
    await expect(reread()).rejects.toThrow("Cannot read a again");
  });
});

describe("each slice's tree", () => {
  const tree = { "p/.gitignore": "hidden\n", "p/a/hidden": "", "p/a/x.js": "1\n", "p/a/y/z.js": "2\n", "p/b/x": "3\n" };

  async function filesOfTrees(cwd: string, options: Partial<FileSlicerOptions>) {
    const slicer = slicerIn(cwd, options);
    const described = (await slicer.slice({})).slices.map(async ({ tree: ref }) => {
      const listed = ref && (await slicer.tree?.(ref));
      return `${ref?.name}: ${listed?.entries.flatMap(({ kind, path }) => (kind === "folder" ? [] : path)).join(" ")}`;
    });
    return Promise.all(described);
  }

  it.each<[Partial<FileSlicerOptions>, string[]]>([
    [{ slices: { by: "all" }, ignore: ["y"] }, ["p: .gitignore a/hidden a/x.js b/x"]],
    [{ slices: { by: "all" }, inputs: ["p/b", "p/**/*.js"] }, ["p: a/x.js a/y/z.js b/x"]],
    [{ slices: { by: "directory" } }, ["p: .gitignore", "p/a: hidden x.js y/z.js", "p/b: x"]],
    [{ slices: { by: "directory" }, inputs: ["p/**/*.js"] }, ["p/a: x.js y/z.js"]],
    [{ slices: { by: "file" }, inputs: ["p/a"] }, ["p/a: hidden", "p/a: x.js", "p/a/y: z.js"]],
    [{ slices: { by: "list", list: [[{ file: "p/a/x.js" }, { file: "p/b/x" }]] } }, ["p: a/x.js b/x"]],
  ])("is the same with and without windows: %j", async (options, expected) => {
    const cwd = folderWith(tree);
    for (const windows of [true, false]) {
      expect(await filesOfTrees(cwd, { inputs: ["p"], ...options, windows })).toEqual(expected);
    }
  });

  it("has a link with what it leads to", async () => {
    const cwd = folderWith({ "a/file": "", "b/other": "" });
    symlinkSync("../a/file", join(cwd, "b/link"));
    expect(await filesOfTrees(cwd, {})).toEqual(["a: file", ".: a/file b/link", "b: other"]);
  });

  it("may be empty or of any size, where no worker needs windows", async () => {
    const cwd = folderWith();
    const options = { slices: { by: "all" }, windows: false } as const;
    expect(await filesOfTrees(cwd, options)).toEqual([".: "]);
    write(cwd, { huge: "" });
    truncateSync(join(cwd, "huge"), 2 ** 31);
    expect(await filesOfTrees(cwd, options)).toEqual([".: huge"]);
    expect(await filesOfTrees(cwd, { windows: false })).toEqual([".: huge"]);
    await expect(filesOfTrees(cwd, { ...options, inputs: ["missing"] })).rejects.toThrow("does not exist");
  });
});
