import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { opened } from "../conformance/lasting.js";
import { NEEDS_ONE_PACKAGE, onePackageRegistry, USES_ONE_PACKAGE } from "../rig/one-package.js";
import { project } from "../rig/project.js";
import { backend, FLAGS, kubectl, leadEnv, objectsOf } from "./harness.js";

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

test("the node's log has none of a command's output or files", async () => {
  const { box } = await opened(backend, { "a.txt": "in-a-file\n".repeat(1000) });
  expect((await box.exec(["sh", "-c", "cat a.txt; echo on-stderr >&2; cp a.txt b.txt"])).stdout).toContain("in-a-file");
  expect(String(await box.patch())).toContain("in-a-file");
  const log = await kubectl(`logs --selector=porthole.run=${box.runId},porthole.role=worker --tail=-1`);
  expect(log.length).toBeGreaterThan(10_000);
  expect(log).not.toMatch(/in-a-file|on-stderr|b\.txt|"type"/);
});

test("a project's dependencies are installed from the lead's registry", async () => {
  const registry = await onePackageRegistry();
  onTestFinished(registry.close);
  const args = ["exec", "--install", ...FLAGS, "--", ...USES_ONE_PACKAGE];
  const { code, stdout, stderr } = await project(NEEDS_ONE_PACKAGE).cli(args, { ...leadEnv(), ...registry.env });
  expect([code, stdout], stderr).toEqual([0, "42\n"]);
});
