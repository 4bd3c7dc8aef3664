import { expect, it } from "vitest";
import { Readiness } from "../../../src/workspace/services/readiness.js";

const server = (port: number) => ({ port, inode: `server ${port}`, everywhere: true, byFirstProcess: true });
const child = (port: number, everywhere: boolean) => ({
  port,
  inode: `child ${port}`,
  everywhere,
  byFirstProcess: false,
});

/** The second at which a service is taken for ready. */
function readyAt(expected: number[], listenersAt, busyUntilS = 0) {
  const readiness = new Readiness(expected, false);
  for (let ms = 0; ms < 120_000; ms += 100) {
    const seen = { listeners: listenersAt(ms / 1000), cpuMs: Math.min(ms, busyUntilS * 1000) };
    if (readiness.isReady(seen, ms)) return Math.round(ms / 1000);
  }
  return undefined;
}

it("is ready as soon as the first process has every port", () => {
  expect(readyAt([5432], (s) => (s < 30 ? [] : [server(5432)]))).toBe(30);
});

it("waits out a temporary server, whether that is idle for a while or busy for long", () => {
  expect(readyAt([5432], (s) => [s < 5 ? child(5432, false) : server(5432)])).toBe(5);
  expect(readyAt([5432], (s) => [s < 15 ? child(5432, true) : server(5432)], 15)).toBe(15);
});

it("does not wait for a port that never opens, once the service is idle", () => {
  expect(readyAt([5671, 5672, 4369], (s) => (s < 8 ? [server(4369)] : [server(4369), server(5672)]), 8)).toBe(10);
});

it("takes a server that its entry point only started, even one that is never idle", () => {
  expect(readyAt([80], () => [child(80, true)])).toBe(2);
  expect(readyAt([80], () => [child(80, true)], 1000)).toBe(20);
});

it("needs a listener only where a port is named", () => {
  expect(readyAt([80], () => [])).toBeUndefined();
  expect(readyAt([], () => [])).toBe(10);
});
