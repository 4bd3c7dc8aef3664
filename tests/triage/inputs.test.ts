import { appendFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { unpackingRefusal } from "../../src/apps/triage/read/limits.js";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import { endLineOf } from "../../src/contract/slice.js";
import { folderOf, rangesOf, serviceLog, sliceFiles, textOf, windowsOf, zipOf } from "./samples.js";

const LOG = serviceLog(200, { 60: "ERROR the café's database refused the login", 200: "FATAL giving up" });
const eachLine = (change: (line: string) => string) => LOG.replace(/.+/g, change);

describe("the same log gives the same windows", () => {
  test.each<[string, string | Buffer]>([
    ["with a byte order mark", `\ufeff${LOG}`],
    ["in UTF-16 LE", Buffer.from(`\ufeff${LOG}`, "utf16le")],
    ["in UTF-16 BE without a mark", Buffer.from(LOG, "utf16le").swap16()],
    ["in Latin-1", Buffer.from(LOG, "latin1")],
    ["with CRLF", LOG.replaceAll("\n", "\r\n")],
    ["without a final newline", LOG.trimEnd()],
    ["in colour", LOG.replace(/INFO|ERROR/g, "\x1b[1;32m$&\x1b[0m")],
    ["behind progress bars", eachLine((line) => `10%\r90%\r${line}`)],
    ["in gzip", gzipSync(LOG)],
    ["in a zip", zipOf({ "job/1_step.txt": LOG })],
    ["wrapped by Docker", eachLine((line) => JSON.stringify({ log: `${line}\n`, stream: "stdout" }))],
    ["stamped by a CI system", eachLine((line) => `2026-01-31T09:00:00.1234567Z ${line}`)],
  ])("%s", async (_, content) => {
    const [plain, other] = [await sliceFiles({ log: LOG }), await sliceFiles({ log: content })];
    expect(textOf(plain)).toContain("café's database");
    expect([rangesOf(other), textOf(other)]).toEqual([rangesOf(plain), textOf(plain)]);
  });

  test("from standard input, which the same slicer can read again", async () => {
    const slicer = logSlicer({ paths: ["-"], stdin: Readable.from([gzipSync(LOG)]) });
    const slicing = await slicer.slice({});
    expect(textOf(slicing)).toBe(textOf(await sliceFiles({ log: LOG })));
    expect((await slicer.read(slicing.inputs[0], { start_line: 200, end_line: 999 })).text).toMatch(/^.*giving up\n$/);
  });
});

test("names files by as little of their path as tells them apart", async () => {
  const files = { "a/app.log": LOG, "b/app.log": LOG, "b/ü: x.log": LOG, "c.zip": zipOf({ "../../etc/x": LOG }) };
  const { inputs } = await sliceFiles(files, { paths: ["a", "b/*.log", "c.zip", "a/app.log"] });
  expect(inputs.map((input) => input.file)).toEqual(["a/app.log", "b/app.log", "ü: x.log", "c.zip/etc/x"]);
});

test("names what it cannot read, and goes on", async () => {
  const broken = gzipSync(LOG).subarray(0, 40);
  const cwd = folderOf({ "logs/ok.log": LOG, "logs/core": Buffer.alloc(99), "logs/cut.gz": broken, outside: LOG });
  symlinkSync(join(cwd, "outside"), join(cwd, "logs/link"));
  const { inputs, unread } = await logSlicer({ paths: ["logs"], cwd }).slice({});
  expect(inputs.map((input) => input.file)).toEqual(["ok.log"]);
  expect(Object.fromEntries(unread.map((item) => [item.file, item.required]))).toStrictEqual({
    link: undefined,
    core: undefined,
    "cut.gz": true,
  });
  expect((await logSlicer({ paths: ["logs/link"], cwd }).slice({})).inputs[0].file).toBe("link");
  const globbed = await logSlicer({ paths: ["logs/{ok.log,link}"], cwd }).slice({});
  expect(globbed).toMatchObject({ inputs: [{ file: "ok.log" }], unread: [{ file: "link" }] });
});

test("does not follow a link that takes a log's place after the scan", async () => {
  const cwd = folderOf({ "logs/app.log": LOG, outside: LOG });
  const slicer = logSlicer({ paths: ["logs"], cwd });
  const [input] = (await slicer.slice({})).inputs;
  const read = () => slicer.read(input, { start_line: 1, end_line: 1 });
  expect((await read()).text).toContain("order 1");
  rmSync(join(cwd, "logs/app.log"));
  symlinkSync(join(cwd, "outside"), join(cwd, "logs/app.log"));
  await expect(read()).rejects.toMatchObject({ code: "input" });
});

test("a baseline that is a glob is left out of the logs beside it", async () => {
  const slicing = await sliceFiles({ "now.log": LOG, "old.log": serviceLog(200) }, { baseline: "old.*" });
  expect(slicing.inputs.map(({ file }) => file)).toEqual(["now.log"]);
});

test.each([
  ["a missing path", {}, ["nothing.log"], /does not exist/],
  ["an empty folder", {}, ["."], /no log to read/],
  ["a binary journal", { "a.journal": "LPKSHHRH\0\0\0" }, ["."], /export it with journalctl/],
  ["only binary files", { core: Buffer.alloc(99) }, ["."], /core: it is binary/],
])("refuses %s", async (_, files, paths, message) => {
  await expect(sliceFiles(files, { paths })).rejects.toMatchObject({
    code: "input",
    message: expect.stringMatching(message),
  });
});

test("refuses to unpack a bomb, and not a large log", () => {
  expect(unpackingRefusal(1e6, 1e9)).toMatch(/times its size/);
  expect(unpackingRefusal(1e7, 1e9)).toBeUndefined();
});

test("shows little of a huge line, and counts the lines after it", async () => {
  const slicing = await sliceFiles({ log: `start\nERROR ${"x".repeat(3e6)} the end\nFATAL next\n` });
  expect(textOf(slicing)).toMatch(/ERROR x+ \[…\]/);
  expect(windowsOf(slicing).find(({ text }) => text.endsWith("FATAL next\n"))?.suspects).toContain(3);
  expect(textOf(slicing).length).toBeLessThan(8000);
});

test("a fresh slicer reads the same windows, from deep in a file that has grown and from a zip", async () => {
  const long = serviceLog(60_000, { 3: "ERROR early", 45000: "ERROR disk is full", 60000: "FATAL half a li" });
  const cwd = folderOf({ "long.log": long.trimEnd(), "run.zip": zipOf({ "a.txt": "fine\n", "b.txt": LOG }) });
  const slicing = await logSlicer({ paths: ["."], cwd }).slice({});
  appendFileSync(join(cwd, "long.log"), "ne\nmore\n");
  expect(slicing.slices).toHaveLength(5);
  for (const { suspects: _, signals: _signals, times: _times, ...window } of windowsOf(slicing)) {
    const [input] = slicing.inputs.filter(({ file }) => file === window.file);
    const range = { start_line: window.start_line, end_line: endLineOf(window) };
    expect(await logSlicer({ paths: [] }).read(input, range)).toEqual(window);
  }
});

test("redacts a key that starts before the window, and a token that a cut would halve", async () => {
  const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(25);
  const key = `-----BEGIN ${"PRIVATE"} KEY-----\n${body}-----END ${"PRIVATE"} KEY-----\n`;
  const token = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"].join("_");
  const slicing = await sliceFiles({ log: `${key}ERROR ${"word ".repeat(70)}${token} ${"word ".repeat(90)}\n` });
  expect(rangesOf(slicing)[0][0]).toBeGreaterThan(1);
  expect(textOf(slicing)).toContain("ERROR word");
  expect(JSON.stringify(slicing)).not.toMatch(/MIIEvQ|aB3dE6/);
});

test("finds an error at the far end of a huge line", async () => {
  expect(textOf(await sliceFiles({ log: `start\n${"x ".repeat(1e6)}ERROR boom\n` }))).toContain("ERROR boom");
});

test("an archive's entry is not lost to another whose name is numbered like its own", async () => {
  const zip = zipOf({ "a.log (3)": LOG, "a.log": LOG, "b.log": LOG }).toString("latin1");
  const { inputs } = await sliceFiles({ "c.zip": Buffer.from(zip.replaceAll("b.log", "a.log"), "latin1") });
  expect(inputs.map(({ member }) => member)).toEqual(["a.log (3)", "a.log", "a.log (4)"]);
});
