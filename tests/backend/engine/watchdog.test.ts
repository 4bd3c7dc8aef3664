import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Watchdog } from "../../../src/backend/engine/watchdog.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** An engine that takes `pingMs` over each ping. */
function watch(pingMs: number, signal?: AbortSignal) {
  const connections = { bytesRead: 0, cut: vi.fn() };
  const docker = { modem: { dial: (_: unknown, answer: () => void) => setTimeout(answer, pingMs) } };
  return { connections, watchdog: new Watchdog({ brand: "Docker", docker, connections } as never, { signal }) };
}

const NEVER = 1e9;

it("bears with an engine that is slow to answer pings, or that sends other things", async () => {
  const [slow, busy, frozen] = [watch(12_000), watch(NEVER), watch(NEVER)];
  setInterval(() => busy.connections.bytesRead++, 12_000);
  await vi.advanceTimersByTimeAsync(15_000);
  expect(frozen.watchdog.verdict?.message).toContain("Docker is frozen");
  expect(frozen.connections.cut).toHaveBeenCalledOnce();
  await vi.advanceTimersByTimeAsync(300_000);
  expect([slow.watchdog.verdict, busy.watchdog.verdict]).toEqual([undefined, undefined]);
});

it("lets an ended run go after 3 s of silence, and after 30 s in any case", async () => {
  const [frozen, stuck] = [watch(NEVER, AbortSignal.abort()), watch(10, AbortSignal.abort())];
  const cuts = () => [frozen, stuck].map(({ connections }) => connections.cut.mock.calls.length);
  await vi.advanceTimersByTimeAsync(3000);
  expect(cuts()).toEqual([1, 0]);
  await vi.advanceTimersByTimeAsync(27_000);
  expect(cuts()).toEqual([1, 1]);
});
