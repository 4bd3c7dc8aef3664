import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { terminalContext } from "../../src/setup/terminal.js";

function open({ flags = {}, env = {}, root = false, isTTY = false, typed = "" }) {
  const input = Object.assign(Readable.from([typed]), { isTTY });
  const output = Object.assign(new PassThrough(), { isTTY });
  return { context: terminalContext(flags, env, { input, output, root }), shown: () => String(output.read()) };
}

test.each([
  [{ flags: { yes: true } }, true],
  [{ root: true }, true],
  [{ env: { CI: "true" } }, true],
  [{ env: { CI: "false" } }, false],
  [{ typed: "y\n" }, false],
  [{ isTTY: true, typed: "y\n" }, true],
  [{ isTTY: true, typed: "\n" }, false],
  [{ isTTY: true, typed: "" }, false],
])("with %j, leave to install is %s", async (given, allowed) => {
  expect(await open(given).context.confirm("Install?")).toBe(allowed);
});

test.each([
  [{}, false],
  [{ flags: { offline: true } }, true],
  [{ env: { PORTHOLE_OFFLINE: "1" } }, true],
  [{ env: { PORTHOLE_OFFLINE: "0" } }, false],
])("with %j, offline is %s", (given, offline) => {
  expect(open(given).context.offline).toBe(offline);
});

test("a transfer is redrawn on a terminal, and takes a few plain lines elsewhere", () => {
  const [plain, terminal] = [open({}), open({ isTTY: true })];
  for (let megabytes = 0; megabytes <= 500; megabytes++) {
    for (const { context } of [plain, terminal]) context.progress.transfer("weights", megabytes * 1e6, 500e6);
  }
  expect(plain.shown()).toBe([0, 20, 40, 60, 80, 100].map((percent) => `  weights: ${percent}% of 500 MB\n`).join(""));
  expect(terminal.shown().split("\n")).toEqual([expect.stringContaining("\r\x1b[K  weights: 37%"), ""]);
});
