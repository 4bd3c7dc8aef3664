import { expect, it, onTestFinished, vi } from "vitest";
import { Progress } from "../../src/report/progress.js";

function shown(isTTY: boolean, env = {}) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written: string[] = [];
  const progress = new Progress({ isTTY, columns: 60, write: (text) => written.push(text) > 0 }, env);
  progress.show({
    type: "run-started",
    run_id: "r",
    job: "j",
    directory: "d",
    resumed: false,
    slices: 2,
    tasks: 2,
    files: {},
    likely_cause: { file: "db.log", line: 36, text: "disk\x07 full" },
  });
  progress.show({ type: "attempt-started", task_id: "s1.w", attempt_id: "s1.w/1", model: "m", container: "c" });
  progress.show({ type: "warning", message: "mind \x1b[2Jthis\n" });
  vi.advanceTimersByTime(1000);
  progress.end();
  return written.join("");
}

it("redraws one line on a terminal", () => {
  expect(shown(true)).toContain("1 s  0 of 2 done; working on s1.w\r");
});

it("keeps the likely cause in view from the start", () => {
  for (const isTTY of [true, false]) expect(shown(isTTY)).toContain("Likely cause: db.log:36  disk\ufffd full\n");
});

it("uses colour on a terminal, unless NO_COLOR is set", () => {
  expect(shown(true)).toContain("\x1b[33m");
  expect(shown(true, { NO_COLOR: "1" })).not.toContain("\x1b[33m");
});

it("prints plain lines anywhere else", () => {
  expect(shown(false)).toBe("Run r: 2 slices\nLikely cause: db.log:36  disk\ufffd full\nWarning: mind this \n");
});
