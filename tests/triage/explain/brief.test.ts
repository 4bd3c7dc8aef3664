import { describe, expect, it } from "vitest";
import { briefly } from "../../../src/apps/triage/explain/brief.js";
import { folded, textForModel } from "../../../src/contract/folding.js";

async function brief(...slices) {
  const slicer = { roots: [], read: undefined, slice: async () => ({ slices, inputs: [], unread: [] }) };
  return (await briefly(slicer).slice({})).slices;
}

const windowOf = (lines: string[], signals: number[], file = "app.log") => ({
  ...{ file, start_line: 1, text: `${lines.join("\n")}\n` },
  ...{ signals, suspects: signals.slice(0, 1) },
});

describe("folding", () => {
  it("keeps each line's number, and gives a label or a time only when it changes", () => {
    const lines = [
      "api-1  | 02:14:01.400Z starting",
      "api-1  | 02:14:02.000Z routine",
      "api-1  | 02:14:59.000Z ERROR at 02:14:58",
      "db-12  | 02:15:00.000Z [ERROR] full",
      "db-12  | [02:15:07] [ERROR] still full",
    ];
    expect(folded(lines, 10, [10, 12, 13, 14]).split("\n")).toEqual([
      "10| api-1  | 02:14:01.400Z starting",
      "…",
      "12| ERROR at 02:14:58",
      "13| db-12  | 02:15:00.000Z [ERROR] full",
      "14| [ERROR] still full",
    ]);
  });

  it("shows a long window's suspect whole, one of each other kind of signal, and one of each routine line", async () => {
    const routine = (count: number) => Array.from({ length: count }, (_, id) => `served request ${id} in ${id * 3} ms`);
    const long = `ERROR ${"no space left ".repeat(20)}`.trim();
    const lines = [...routine(30), long, "retry 1 failed", "retry 2 failed", ...routine(30), "FATAL giving up"];
    const [{ windows }] = await brief({ windows: [windowOf(lines, [31, 64, 32, 33])] });
    expect(textForModel(windows[0])).toBe(
      `30| served request 29 in 87 ms\n31| ${long}\n32| retry 1 failed\n…\n64| FATAL giving up\n`,
    );
  });

  it("shows every kind of failure of a service, and only the first of a build", async () => {
    const lines = [..."abcdefghijklmnopqrst"].map((name) => `ERROR ${name.repeat(94)}`);
    const windows = [
      windowOf(
        lines,
        lines.map((_, index) => index + 1),
      ),
    ];
    const slices = await brief({ windows }, { windows, facts: { ends_failed_step: true } });
    expect(slices.map((slice) => slice.windows[0].shown.length)).toEqual([20, 9]);
  });

  it("shows a short window whole", async () => {
    const [{ windows }] = await brief({ windows: [windowOf(["try 1", "try 2", "ERROR lost"], [3])] });
    expect(windows[0].shown).toEqual([1, 2, 3]);
  });
});

describe("the reserve", () => {
  const slice = (file: string, cause_score: number, facts = {}, strong = false) => ({
    ...{ windows: [windowOf(["ERROR"], [1], file)], strong },
    facts: { cause_score, ...facts },
  });
  const reserved = async (...slices) => (await brief(...slices)).map(({ reserve }) => reserve ?? false);

  it("holds all of a build but its best slice and one close rival", async () => {
    const build = (score: number) => slice("build.log", score, { ends_failed_step: true }, true);
    expect(await reserved(build(1), build(0.9), build(0.8))).toEqual([false, false, true]);
    expect(await reserved(build(1), build(0.1))).toEqual([false, true]);
  });

  it("holds only the weak, later slices of a service", async () => {
    const slices = [slice("db", 1), slice("web", 0.1), slice("db", 0.1, {}, true), slice("db", 0.1)];
    expect(await reserved(...slices)).toEqual([false, false, false, true]);
  });
});
