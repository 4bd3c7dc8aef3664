import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../rig/project.js";
import { FLAGS, leadEnv, objectsOf } from "./harness.js";

const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

test("exec takes a workspace of 100 MB, and gives back its output, its exit code and its files", async () => {
  const parts = Array.from({ length: 100 }, () => randomBytes(2 ** 20));
  const { cli, dir } = project(Object.fromEntries(parts.map((bytes, index) => [`in/${100 + index}.part`, bytes])));
  const script =
    "git init -q . && git status --short >&2 && cat *.part | tee whole.bin | sha256sum; rm -rf .git; exit 7";
  const args = ["exec", "in", "--json", "--out", "out", ...FLAGS, "--", "sh", "-c", script];
  const { code, stdout, stderr } = await cli(args, leadEnv());

  expect(code, stderr).toBe(7);
  const { run_id, results } = JSON.parse(stdout);
  const expected = sha256(Buffer.concat(parts));
  expect(results).toMatchObject([
    { command: { exit_code: 7, stdout: `${expected}  -\n` }, changes: [{ path: "whole.bin", change: "added" }] },
  ]);
  expect(sha256(readFileSync(join(dir, "out/whole.bin")))).toBe(expected);
  expect(await objectsOf(run_id)).toEqual([]);
});
