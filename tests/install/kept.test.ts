import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { KeptInstall } from "../../src/workspace/install/kept.js";
import { folderWith } from "../material/tree.js";

function store({ isFollowed = true } = {}) {
  const XDG_CACHE_HOME = folderWith({});
  const folder = join(XDG_CACHE_HOME, "porthole/installs");
  const checkout = { stamp: { source: "tree", folder: "1 2", commit: "ab" }, follows: async () => isFollowed };
  const kept = new KeptInstall({ XDG_CACHE_HOME }, "terms", checkout);
  const keep = (packed = Promise.resolve()) => kept.keep(Readable.from([Buffer.from("archive")]), packed);
  return { kept, keep, files: () => readdirSync(folder).map((name) => join(folder, name)) };
}

test("format 1 is the archive and then its seal", async () => {
  const { kept, keep, files } = store();
  await keep();
  expect(readFileSync(files()[0], "utf8")).toBe(
    `archive${'{"format":1,"bytes":7,"crc32":3590086044,"source":"tree","folder":"1 2","commit":"ab"}'.padEnd(512)}`,
  );
  const archive = await kept.open();
  expect([archive.isFresh, await text(archive.read())]).toEqual([true, "archive"]);
  await archive.close();
});

test.each([
  ["cut short", (file: string) => truncateSync(file, 515)],
  ["emptied", (file: string) => truncateSync(file)],
  ["altered", (file: string) => writeFileSync(file, "A", { flag: "r+" })],
])("one that was %s is absent", async (_how, damage) => {
  const { kept, keep, files } = store();
  await keep();
  damage(files()[0]);
  expect(await kept.open()).toBeUndefined();
});

test("one of another checkout is absent", async () => {
  const { kept, keep } = store({ isFollowed: false });
  await keep();
  expect(await kept.open()).toBeUndefined();
});

test("one that the worker could not finish is not kept", async () => {
  const { keep, files } = store();
  await expect(keep(Promise.reject(new Error("unreadable")))).rejects.toThrow("unreadable");
  expect(files()).toEqual([]);
});
