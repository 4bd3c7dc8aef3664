import { expect, it } from "vitest";
import { Capture } from "../../src/workspace/capture.js";

it("gives the error of a worker that crashed, not the end of its stack", () => {
  const log = new Capture(1024, 1024);
  const frames = Array.from({ length: 10 }, (_, line) => `    at step (/porthole/worker.cjs:${line}:1)`);
  const error = "Error: EACCES: permission denied, open '/proc/8/fd/3'";
  log.add(Buffer.from([error, ...frames, "  errno: -13", "}", "", "Node.js v20.20.2", ""].join("\n")));
  expect(log.lastWords()).toBe(`${error} | Node.js v20.20.2`);
});
