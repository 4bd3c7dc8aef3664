import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import tar from "tar-stream";
import { describe, expect, test } from "vitest";
import { logSlicer } from "../../src/apps/triage/slicer.js";
import { CLI, project } from "../rig/project.js";
import { serviceLog, sliceFiles, textOf, windowsOf } from "./samples.js";

const LOG = `${"INFO weighed parcel\n".repeat(20)}ERROR the scale is unplugged\n`;

/** LOG, as each program packs it. */
const PACKED = {
  xz: "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4AGsADldACSThNYIVmtYxfW4K3IaVKPb0h+z9p5BnIYP26jTLPPMoJ2p8ocI+JBNmSmOAa7n+pXjvhLI8GAgAAAAAABci2jV1Unj0AABVa0DAAAAULkUBbHEZ/sCAAAAAARZWg==",
  zstd: "KLUv/QRYzQEAFANJTkZPIHdlaWdoZWQgcGFyY2VsCkVSUk9SIHRoZSBzY2FsZSBpcyB1bnBsdWdnZWQKAQDyTp1MBQ/hTQ==",
  bzip2:
    "QlpoOTFBWSZTWc3WVOAAADTXgAAQQAADIZAALuVegCAAcFABiNNNGgVJUyGj9RDTJ6nsi9aIrzxZHayKIsiyO3Wr2+keOCLiNt96IwRoRljkjGRGhHNEftu+ZGMyNMmtRH8XckU4UJDN1lTg",
};

describe.each(Object.entries(PACKED))("%s", (_, base64) => {
  const bytes = Buffer.from(base64, "base64");

  test("is read like the plain log, again and again", async () => {
    const slicing = await sliceFiles({ a: bytes, b: bytes });
    expect(textOf(slicing)).toBe(textOf(await sliceFiles({ a: LOG, b: LOG })));
    expect(textOf(slicing)).toContain("unplugged");
  });

  test("is read to the end of the last of several streams", async () => {
    const { inputs, unread } = await sliceFiles({ a: Buffer.concat([bytes, bytes]) });
    expect([inputs[0].lines, unread]).toEqual([42, []]);
  });

  test("makes the run incomplete when it is cut off", async () => {
    const { unread } = await sliceFiles({ cut: bytes.subarray(0, -20), ok: "fine\n" });
    expect(unread).toMatchObject([{ file: "cut", reason: expect.stringContaining("damaged"), required: true }]);
  });
});

async function tarOf(entries: Record<string, string | Buffer>) {
  const pack = tar.pack();
  pack.entry({ name: "logs/link", type: "symlink", linkname: "../outside" });
  for (const [name, content] of Object.entries(entries)) pack.entry({ name }, content);
  pack.finalize();
  const chunks: Buffer[] = [];
  for await (const chunk of pack) chunks.push(chunk as Buffer);
  return Buffer.concat(chunks);
}

test("each file of a tar is a log, which a fresh slicer can read again", async () => {
  const archive = await tarOf({
    "./logs/a.log": "fine\n",
    "logs/._a.log": "\0\x05",
    "../b.log.gz": gzipSync(LOG),
    "c.log": "",
  });
  const slicing = await sliceFiles({ "x.tgz": gzipSync(archive) });
  expect(slicing.inputs.map(({ file, lines }) => [file, lines])).toEqual([
    ["x.tgz/logs/a.log", 1],
    ["x.tgz/b.log.gz", 21],
    ["x.tgz/c.log", 0],
  ]);
  const [window] = windowsOf(slicing);
  const again = await logSlicer({ paths: [] }).read(slicing.inputs[1], { start_line: window.start_line, end_line: 21 });
  expect([window.text, slicing.unread]).toEqual([again.text, []]);
});

test("a tar that is cut off keeps its first files, and makes the run incomplete", async () => {
  const archive = await tarOf({ "a.log": LOG, "b.log": serviceLog(9000) });
  const slicing = await sliceFiles({ "x.tar": archive.subarray(0, 200_000) });
  expect(textOf(slicing)).toContain("unplugged");
  expect(slicing.unread).toMatchObject([{ file: "x.tar", required: true }]);
});

test.each([
  ["a long hole at the start", `${"\0".repeat(3e6)}${LOG}`],
  ["a run between two lines", LOG.replace("ERROR", `${"\0".repeat(900)}ERROR`)],
  ["a run after half a line", LOG.replace("ERROR", `INFO weig${"\0".repeat(900)}ERROR`)],
  ["a run at the end", LOG + "\0".repeat(9000)],
])("%s of NULs does not make a log binary", async (_, log) => {
  expect((await sliceFiles({ log })).likely_cause).toMatchObject({ line: 21, text: "ERROR the scale is unplugged" });
});

test("a log that cannot be read makes the run incomplete, and a picture does not", async () => {
  const noise = Buffer.from(Array.from({ length: 999 }, (_, at) => (at * 7) % 256));
  const { unread } = await sliceFiles({ "ok.log": "fine\n", "a.png": noise, "app.log.1": noise, System: "ElfFile\0" });
  expect(Object.fromEntries(unread.map(({ file, required }) => [file, required]))).toStrictEqual({
    "a.png": undefined,
    "app.log.1": true,
    System: true,
  });
});

test("the bundled command finds the libraries that it loads late, and its second thread", async () => {
  const { cli } = project({
    ...Object.fromEntries(Object.entries(PACKED).map(([name, base64]) => [name, Buffer.from(base64, "base64")])),
    tar: await tarOf({ log: LOG }),
    csv: "level,message\nerror,the scale is unplugged\n",
    xml: '<testsuite><testcase name="a"><failure message="the scale is unplugged"/></testcase></testsuite>',
    large: `${`INFO ${"weighed parcel ".repeat(60)}\n`.repeat(80_000)}ERROR the scale is unplugged\n`,
  });
  const { slices, unread } = JSON.parse((await cli(["triage", ".", "--dry-run", "--json"])).stdout);
  const found = slices.filter(({ text }) => text.includes("unplugged")).map(({ file }) => file);
  expect([found.sort(), unread]).toEqual([["bzip2", "csv", "large", "tar/log", "xml", "xz", "zstd"], []]);
  expect(slices).toContainEqual(expect.objectContaining({ file: "large", end_line: 80_001 }));
  expect(existsSync(join(dirname(CLI), "cli/scan-thread.js"))).toBe(true);
}, 120_000);
