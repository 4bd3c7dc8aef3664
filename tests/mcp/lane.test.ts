import { expect, test } from "vitest";
import { Lane } from "../../src/mcp/lane.js";

test("a lane serves calls in order, and one that is cancelled leaves the line at once", async () => {
  const [lane, stop, served] = [new Lane(1), new AbortController(), []];
  const join = (work, signal = new AbortController().signal) =>
    lane.run({ signal, tell() {}, show() {}, meanwhile() {} }, work);
  let finish: (value: unknown) => void;
  void join(() => new Promise((resolve) => (finish = resolve)));
  const [cancelled, ...rest] = ["a", "b", "c"].map((name) =>
    join(async () => served.push(name), name === "a" ? stop.signal : undefined),
  );
  stop.abort("no");
  await expect(cancelled).rejects.toBe("no");
  expect(served).toEqual([]);
  finish(null);
  await Promise.all(rest);
  expect(served).toEqual(["b", "c"]);
});
