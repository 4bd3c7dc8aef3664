import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { KeptInstall } from "../../src/workspace/install/kept.js";
import { folderWith } from "../material/tree.js";

function store() {
  const XDG_CACHE_HOME = folderWith({});
  const folder = join(XDG_CACHE_HOME, "porthole/installs");
  const kept = new KeptInstall({ XDG_CACHE_HOME }, "terms");
  const keep = (packed = Promise.resolve()) => kept.keep(Readable.from([Buffer.from("archive")]), packed, "tree");
  return { kept, keep, files: () => readdirSync(folder).map((name) => join(folder, name)) };
}

test("format 1 is the archive and then its seal", async () => {
  const { kept, keep, files } = store();
  await keep();
  expect(readFileSync(files()[0], "utf8")).toBe(
    `archive${'{"format":1,"bytes":7,"crc32":3590086044,"source":"tree"}'.padEnd(512)}`,
  );
  const archive = await kept.open();
  expect([archive.source, await text(archive.read())]).toEqual(["tree", "archive"]);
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

test("one that the worker could not finish is not kept", async () => {
  const { keep, files } = store();
  await expect(keep(Promise.reject(new Error("unreadable")))).rejects.toThrow("unreadable");
  expect(files()).toEqual([]);
});
