import { symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Cache } from "../../src/runs/cache.js";
import { project } from "../rig/project.js";

it("is not read from inside the inputs, by any path", () => {
  const { dir } = project({ "checkout/a": "", "other/a": "" });
  symlinkSync(join(dir, "checkout"), join(dir, "link"));
  const open = (home: string, input: string) =>
    Cache.open(true, { XDG_CACHE_HOME: join(dir, home, ".cache") }, [join(dir, input)]);
  const honest = open("checkout", "other");
  const key = honest.key("question");
  honest.set(key, "planted");

  expect(honest.get(key)).toBe("planted");
  expect(
    [open("checkout", "checkout"), open("link", "checkout"), open("checkout", "link")].map((cache) => cache.get(key)),
  ).toEqual([undefined, undefined, undefined]);
});

it.each([
  { entries: 2, bytes: 1000 },
  { entries: 1000, bytes: 7 },
])("drops what was used longest ago, down to %o", (limits) => {
  const { dir } = project();
  const cache = Cache.open(true, { XDG_CACHE_HOME: dir }, []);
  const keys = ["a", "b", "c"].map((value, age) => {
    cache.set(cache.key(value), value);
    utimesSync(join(dir, "porthole/results", cache.key(value)), age, age);
    return cache.key(value);
  });
  cache.get(keys[0]);
  cache.trim(limits);
  expect(keys.map((key) => cache.get(key))).toEqual(["a", undefined, "c"]);
});
