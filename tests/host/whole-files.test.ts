import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { openDestination, writeDestination } from "../../src/host/destination.js";
import { folderWith } from "../material/tree.js";

const contents = (root: string) =>
  Object.fromEntries(readdirSync(root).map((name) => [name, readFileSync(join(root, name), "utf8")]));

/** Runs `script` in `cwd`, after a shell's `setUp`, and gives what it threw. */
function inProcess(cwd: string, script: string, setUp = ":", shell = ["sh"]) {
  const source = `
    import { openDestination, writeDestination } from "./src/host/destination.ts";
    import { saveFiles } from "./src/material/returned/save.ts";
    import { pipeline } from "node:stream/promises";
    const LONG = "x".repeat(200_000);
    (async () => { ${script} })().catch((error) => console.log(error.message));`;
  const stdin = { contents: source, resolveDir: resolve(".") };
  const input = buildSync({ stdin, bundle: true, platform: "node", write: false }).outputFiles[0].text;
  const [program, ...args] = [...shell, "-c", `${setUp} && exec "$0"`, process.execPath];
  return spawnSync(program, args, { cwd, input, encoding: "utf8" }).stdout;
}

/** No file can grow past 50 kB, as on a disk that fills. */
const LITTLE_ROOM = "ulimit -f 100";

test.each([
  ["a report", 'writeDestination(name, LONG, "")'],
  ["a patch", 'await pipeline(["start", LONG], openDestination(name, ""))'],
])("%s that does not fit leaves what was there", (_, write) => {
  const root = folderWith({ old: "earlier" });
  for (const name of ["old", "new"])
    expect(inProcess(root, `const name = "${name}"; ${write}`, LITTLE_ROOM)).toContain(`Cannot write ${name}: EFBIG`);
  expect(contents(root)).toEqual({ old: "earlier" });
  inProcess(root, `const name = "old"; ${write}`);
  expect(contents(root).old.length).toBeGreaterThan(199_999);
});

test("a saved file that does not fit leaves what was there", () => {
  const [spool, out] = [folderWith({ a: "small", b: "x".repeat(200_000) }), folderWith({ a: "", b: "earlier" })];
  const after = ["a", "b"].map((path) => [path, { path, kind: "file", source: join(spool, path) }]);
  const script = `await saveFiles({ withBytes: true, before: new Map(), after: new Map(${JSON.stringify(after)}) }, ".")`;
  expect(inProcess(out, script, LITTLE_ROOM)).toContain("could not all be saved");
  expect(contents(out)).toEqual({ a: "small", b: "earlier" });
});

test("a process that exits as it writes, as on a second Ctrl-C, leaves what was there", () => {
  const root = folderWith({ old: "earlier" });
  const script = `openDestination("old", "").write(LONG, () => { console.log("written"); process.exit(130); })`;
  expect(inProcess(root, script)).toBe("written\n");
  expect(contents(root)).toEqual({ old: "earlier" });
});

test("a stream that fails leaves what was there", async () => {
  const root = folderWith({ old: "earlier" });
  async function* failing() {
    yield "x".repeat(100_000);
    throw new Error("lost");
  }
  await expect(pipeline(failing, openDestination(join(root, "old"), ""))).rejects.toThrow("lost");
  expect(contents(root)).toEqual({ old: "earlier" });
});

test("a file keeps its mode, and a pipe stays a pipe", () => {
  const root = folderWith({ old: "" });
  chmodSync(join(root, "old"), 0o640);
  writeDestination(join(root, "old"), "new", "");
  expect(lstatSync(join(root, "old")).mode & 0o777).toBe(0o640);

  execFileSync("mkfifo", [join(root, "pipe")]);
  expect(inProcess(root, 'writeDestination("pipe", "piped", "")', "{ cat pipe & }")).toBe("piped");
});

test.runIf(spawnSync("unshare", ["-m", "true"]).status === 0)("a file that is mounted on its own is written", () => {
  const root = folderWith({ real: "earlier", mounted: "" });
  for (const text of ["longer than it was", "short"]) {
    inProcess(root, `writeDestination("mounted", "${text}", "")`, "mount --bind real mounted", ["unshare", "-m", "sh"]);
    expect(contents(root)).toEqual({ real: text, mounted: "" });
  }
});
