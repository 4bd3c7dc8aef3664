import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { download } from "../../src/setup/download.js";
import { deadAddress, listen, scratch, sha256 } from "./fakes.js";

const BODY = "0123456789";

const wanted = (url: string) => ({
  url,
  env: {},
  path: join(scratch(), "weights"),
  sizeBytes: BODY.length,
  sha256: sha256(BODY),
  onProgress() {},
});

test("a broken transfer goes on from where it stopped", async () => {
  const ranges: unknown[] = [];
  const file = wanted(
    await listen(async ({ headers }, response) => {
      ranges.push(headers.range);
      if (headers.range) return response.writeHead(206).end(BODY.slice(4));
      response.writeHead(200, { "content-length": BODY.length }).write(BODY.slice(0, 4));
      await expect.poll(() => readFileSync(`${file.path}.partial`, "utf8")).toBe("0123");
      response.destroy();
    }),
  );
  expect(await download(file)).toBe(sha256(BODY));
  expect(ranges).toEqual([undefined, "bytes=4-"]);
  expect(readFileSync(file.path, "utf8")).toBe(BODY);
});

test("a server that ignores the range replaces the half that was kept", async () => {
  const file = wanted(await listen((_, response) => response.end(BODY)));
  writeFileSync(`${file.path}.partial`, "0123");
  await download(file);
  expect(readFileSync(file.path, "utf8")).toBe(BODY);
});

test("a whole file is not fetched again", async () => {
  const file = wanted(await deadAddress());
  writeFileSync(file.path, BODY);
  expect(await download(file)).toBe(sha256(BODY));
});

test.each([
  ["checksum", "9876543210", {}],
  ["size", "01234", { sha256: undefined }],
])("a wrong %s leaves nothing behind", async (_, body, change) => {
  const file = { ...wanted(await listen((_, response) => response.end(body))), ...change };
  await expect(download(file)).rejects.toThrow("does not match its published size or checksum");
  expect(readdirSync(dirname(file.path))).toEqual([]);
});

test.each([
  [403, 1],
  [503, 3],
])("status %i is asked %i times", async (status, times) => {
  let requests = 0;
  const file = wanted(await listen((_, response) => response.writeHead(status).end(`${++requests}`)));
  await expect(download(file)).rejects.toThrow(`answered ${status}`);
  expect([requests, existsSync(file.path)]).toEqual([times, false]);
});

test("an address that cannot be reached is named with the cause", async () => {
  const url = await deadAddress();
  await expect(download(wanted(url))).rejects.toThrow(`${url} cannot be reached (ECONNREFUSED)`);
});
