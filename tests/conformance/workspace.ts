import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { awkwardFolder, describeFolder } from "../material/exact-tree.js";
import { type Backend, endings, setUp, sh } from "./backend.js";

/** The test's own way of describing a folder, run in the container. */
const DESCRIBE = `
  const fs = require("node:fs"), latin1 = (text) => Buffer.from(text, "latin1");
  const describe = (prefix) => fs.readdirSync(latin1("./" + prefix), "latin1").sort().flatMap((name) => {
    const path = latin1("./" + prefix + name), stats = fs.lstatSync(path, { bigint: true });
    const line = [prefix + name, stats.mode.toString(8), stats.mtimeNs / 1000000000n].join(" ");
    if (stats.isDirectory()) return [line, ...describe(prefix + name + "/")];
    if (stats.isSymbolicLink()) return line + " " + fs.readlinkSync(path, "latin1");
    return line + " " + require("node:crypto").createHash("sha256").update(fs.readFileSync(path)).digest("hex");
  });
  console.log(JSON.stringify(describe("")));`;

export function workspaces(backend: Backend): void {
  test("a workspace is the exact tree, bytes pass in and out, and of its changes only the harmless come back", async () => {
    const { run, dir } = await setUp(backend);
    const tree = awkwardFolder();
    const before = describeFolder(tree);
    const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const script = `
      set -e
      node -e "$DESCRIBE"
      node_modules/.bin/tape > "$HOME/said"
      if touch /slice/new 2>/dev/null; then exit 9; fi
      tee stdin.bin

      cp "$HOME/said" bom.txt; rm latin.txt; ln -s bom.txt inside
      ln -s /etc/passwd absolute; ln -s ../../.. Case/up; ln -s .git/HEAD into-git
      echo hook > .git/HEAD; mkdir -p new/.GIT; echo hook > new/.GIT/config
      mkfifo fifo; echo program > set-id; chmod 6755 set-id`;
    const [out, patch, stdout] = [join(dir, "out"), join(dir, "changes.patch"), new PassThrough()];
    const printed = buffer(stdout);
    const result = await run(
      {
        inputs: [tree],
        slices: { by: "all" },
        workers: [{ name: "edit", workspace: true, env: { DESCRIBE }, command: sh(script) }],
      },
      { out, patch, stdout, stdin: Readable.from([everyByte]) },
    );
    stdout.end();

    expect(endings(result), result.results[0]?.reason ?? "").toEqual({ edit: "accepted" });
    const bytes = await printed;
    expect(JSON.parse(bytes.subarray(0, -256).toString())).toEqual(before);
    expect([bytes.subarray(-256), readFileSync(join(out, "stdin.bin"))]).toEqual([everyByte, everyByte]);
    expect(describeFolder(tree)).toEqual(before);

    expect(readdirSync(out).filter((name) => lstatSync(join(out, name)).isFile() || name === "inside")).toEqual([
      "bom.txt",
      "inside",
      "set-id",
      "stdin.bin",
    ]);
    expect([readFileSync(join(out, "bom.txt"), "utf8"), readlinkSync(join(out, "inside"))]).toEqual([
      "tape\n",
      "bom.txt",
    ]);
    expect(lstatSync(join(out, "set-id")).mode & 0o7100).toBe(0o100);
    const hostile = ["absolute", "Case/up", "into-git", ".git/HEAD", "new/.GIT/config", "fifo"];
    expect(hostile.filter((path) => lstatSync(join(out, path), { throwIfNoEntry: false }))).toEqual([]);
    const [{ changes, refused = [] } = {}] = result.results;
    expect(hostile.filter((path) => !refused.some((entry) => path.startsWith(entry.path)))).toEqual([]);
    expect(changes).toContainEqual({ path: "latin.txt", change: "deleted" });
    const patched = [...readFileSync(patch, "utf8").matchAll(/^diff --git a\/(\S+)/gm)].map(([, path]) => path);
    expect(patched.sort()).toEqual(["bom.txt", "inside", "latin.txt", "set-id", "stdin.bin"]);
  });
}
