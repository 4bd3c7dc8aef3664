import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { pull } from "../../../src/backend/engine/build.js";
import type { Engine } from "../../../src/backend/engine/client.js";

const signal = new AbortController().signal;
const engineOn = (Architecture, pull) => ({ info: { Architecture }, docker: { pull } }) as Engine;

test.each([
  ["aarch64", "linux/arm64", ["linux/arm64"]],
  ["arm64", "linux/amd64", ["linux/arm64", "linux/amd64"]],
  ["x86_64", "linux/amd64", ["linux/amd64"]],
])("an engine on %s asks a registry that has %s for %j", async (architecture, has, expected) => {
  const asked = [];
  const registry = async (_, { platform }) => {
    asked.push(platform);
    return Readable.from([JSON.stringify(platform === has ? {} : { error: `no matching manifest for ${platform}` })]);
  };
  await pull(engineOn(architecture, registry), "image", signal);
  expect(asked).toEqual(expected);
});

test.each([
  ["", 61_000, "the registry did not answer"],
  ['{"status":"Download complete"}\n', 600_000, undefined],
])("a pull that says %j and is then silent for %d ms fails with %s", async (said, silenceMs, failure) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const events = new PassThrough();
  const registry = async (_, { abortSignal }) => {
    abortSignal.onabort = () => events.destroy(new Error("aborted"));
    return events;
  };
  const outcome = pull(engineOn("x86_64", registry), "image", signal).catch(({ message }) => message);
  events.write(said);
  await new Promise(setImmediate);
  await vi.advanceTimersByTimeAsync(silenceMs);
  events.end();
  expect(await outcome).toBe(failure);
});
