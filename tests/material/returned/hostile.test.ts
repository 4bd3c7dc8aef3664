import { linkSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { encodeEntries } from "../../../src/contract/tree-stream.js";
import { patchedTree, receiveChanges, saveFiles } from "../../../src/material/returned/index.js";
import { folderWith } from "../tree.js";
import { deleted, file, folder, link, receive, treeAt } from "./rig.js";

const paths = (list: { path: string }[]) => list.map(({ path }) => path);

describe("paths", () => {
  it.each([
    ["../x", "outside"],
    ["/tmp/x", "outside"],
    ["a/../../x", "outside"],
    ["..\\x", "outside"],
    ["", "no file"],
    ["./x", "no file"],
    ["a//x", "no file"],
    ["x\0y", "no file"],
    ["x".repeat(256), "no file"],
    ["\udc2e\udc2e/x", "no file"],
    ["\udcc3\udca9", "no file"],
    [".git", ".git"],
    [".git/hooks/pre-commit", ".git"],
    ["a/.GiT/config", ".git"],
    [".g\u200cit", ".git"],
    [".git. ", ".git"],
    [".git::$INDEX_ALLOCATION", ".git"],
    ["GIT~1", ".git"],
    ["a\\.git\\config", ".git"],
    ["missing/x", "not a folder"],
  ])("refuses %j", async (path, reason) => {
    const returned = await receive([folder("a"), file(path), file("control")]);
    expect(returned.refused).toEqual([{ path, reason: expect.stringContaining(reason) }]);
    expect(paths(returned.changes)).toEqual(["control"]);
  });

  it("takes names that only look like those", async () => {
    const names = ["..a", ".github", ".gitignore", "a..", "a.git", "git"];
    expect(paths((await receive(names.map((name) => file(name)))).changes)).toEqual(names);
  });

  it("never deletes a .git, even with the folder above it", async () => {
    const root = folderWith({ "sub/.git/config": "", "sub/code": "" });
    const returned = await receive([file("sub")], root);
    expect(returned.changes).toEqual([{ path: "sub/code", change: "deleted" }]);
    expect(paths(returned.refused)).toEqual(["sub", "sub/.git"]);
    expect(paths(patchedTree(returned).entries)).toEqual(["sub", "sub/.git", "sub/.git/config"]);
  });
});

describe("links", () => {
  it.each([
    ["an absolute target", [link("x", "/etc")], ["x"]],
    ["a target above the top", [folder("d"), link("d/x", "../..")], ["d/x"]],
    ["a target in .git", [link("x", ".Git/hooks")], ["x"]],
    ["a climb out of another link", [link("here", "."), link("x", "here/..")], ["x"]],
    ["a chain to a link of the input that leads out", [link("x", "y/file"), link("y", "out")], ["x", "y"]],
    ["the same in another case", [link("x", "OUT")], ["x"]],
    ["a link of the input that leads into .git", [link("x", "hooks/pre-commit")], ["x"]],
    [
      "a link that hides one of the input, but is refused itself",
      [link("out", ".gitx/../a"), link("x", "out")],
      ["out", "x"],
    ],
    ["a loop", [link("x", "y"), link("y", "x")], ["x", "y"]],
    ["a file through a new link", [link("x", "."), file("x/f")], ["x/f"]],
    ["a file through a link of the input", [file("out/f")], ["out/f"]],
    ["a folder that is a link of the input in another case", [folder("OUT"), file("OUT/f")], ["OUT", "OUT/f"]],
    ["a link that is a folder in another Unicode form", [link("\u00e9", "."), folder("e\u0301")], ["\u00e9"]],
    ["a link that git would not take", [link(".gitmodules", "a")], [".gitmodules"]],
    ["an empty target", [link("x", "")], ["x"]],
  ])("refuses %s", async (_, entries, refused) => {
    const root = folderWith({ "real/a": "" });
    symlinkSync("../elsewhere", join(root, "out"));
    symlinkSync(".git/hooks", join(root, "hooks"));
    const controls = [folder("bin"), link("bin/tool", "../near/a"), link("near", "./real")];
    const returned = await receive([...entries, ...controls], root);
    expect(paths(returned.refused)).toEqual(refused);
    expect(paths(returned.changes)).toEqual(expect.arrayContaining(["bin/tool", "near"]));
    expect(paths(returned.changes).filter((path) => refused.includes(path))).toEqual([]);
  });

  it("writes through none that is in the folder already", async () => {
    const outside = folderWith({ soft: "kept", hard: "kept" });
    const out = folderWith({ "taken/a": "" });
    symlinkSync(outside, join(out, "dir"));
    symlinkSync(join(outside, "soft"), join(out, "soft"));
    linkSync(join(outside, "hard"), join(out, "hard"));
    const entries = [folder("dir"), file("dir/f"), file("soft"), file("hard"), file("taken"), link("via", "dir/soft")];
    const { saved, refused } = await saveFiles(await receive([...entries, link("fine", "soft")]), out);

    expect(paths(refused)).toEqual(["dir", "dir/f", "taken", "via"]);
    expect(saved).toBe(3);
    expect(readdirSync(outside).map((name) => readFileSync(join(outside, name), "utf8"))).toEqual(["kept", "kept"]);
    expect(["soft", "hard", "fine"].map((name) => readFileSync(join(out, name), "utf8"))).toEqual(["x", "x", "x"]);
  });
});

describe("a broken stream", () => {
  it.each([
    ["an unknown kind", [{ header: { path: "dev", kind: "device" } }], {}, "malformed"],
    ["a path that comes twice", [link("a", "b"), file("a")], {}, "twice"],
    ["bytes on a link", [{ ...file("a"), ...link("a", "b") }], {}, "not asked for"],
    ["bytes that were not wanted", [file("a")], { withBytes: false }, "not asked for"],
    ["too many bytes", [file("a", "12345")], { maxBytes: 5 }, "more than 5 bytes"],
    ["too many entries", [file("a"), deleted("b")], { maxEntries: 2 }, "more than 2 changes"],
  ])("is a fault, and nothing of it is taken: %s", async (_, entries, limits, fault) => {
    const returned = await receive([file("first"), ...entries], folderWith(), limits);
    expect(returned).toMatchObject({ changes: [], fault: expect.stringContaining(fault) });
  });

  it("never throws, wherever it is cut or damaged", async () => {
    const whole = await buffer(encodeEntries([folder("d"), file("d/f", "body"), link("l", "d/f"), deleted("old")]));
    const base = treeAt(folderWith({ old: "" }));
    const options = { folder: folderWith(), withBytes: true };
    const read = (bytes: Buffer) => receiveChanges(Readable.from([bytes]), base, options);
    expect((await read(whole)).changes).toHaveLength(3);
    await fc.assert(
      fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), async (at, byte) => {
        expect((await read(whole.subarray(0, at))).fault).toContain("cut short");
        expect((await read(Buffer.from(whole).fill(byte, at, at + 1))).changes.length).toBeLessThanOrEqual(3);
      }),
      { seed: 11, numRuns: 100 },
    );
    const failing = new Readable({ read: () => failing.destroy(new Error("the worker died")) });
    expect((await receiveChanges(failing, base, options)).fault).toContain("cut short");
  });
});
