import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { project } from "../rig/project.js";
import { engineBackend } from "./engine.js";

// An engine with gaps, where there is one, shows more of the command.
const engines = inject("engines");
const engine = engines.find(({ kind }) => kind === "podman-rootless") ?? engines[0];

test.for(engine ? [engine] : [])("doctor --isolation prints its table and leaves no file on $kind", async (engine) => {
  const { unenforced } = await engineBackend(engine);
  const { cli, dir } = project({}, engine);
  const TMPDIR = join(dir, "tmp");
  mkdirSync(TMPDIR);
  const command = ["doctor", "--isolation", ...(engine.runtime ? ["--runtime", engine.runtime] : [])];

  const { stdout, code } = await cli(command, { TMPDIR });
  expect(stdout).toMatch(/Probe +Expected +Observed +Control/);
  expect(stdout).toMatch(/^held +write to \/slice +refused +refused \(E\w+\) +to \/tmp: works$/m);
  expect(stdout).toMatch(unenforced.length > 0 ? /^failed +take 256 MB.* got 256 MB/m : /^19 of 19 promises held/m);
  expect(stdout.includes("--accept-unenforced")).toBe(unenforced.length > 0);
  expect(code).toBe(unenforced.length > 0 ? 1 : 0);

  const accepting = await cli([...command, "--json", "--accept-unenforced", "memory,cpu,processes"], { TMPDIR });
  const { ok, probes } = JSON.parse(accepting.stdout);
  expect([accepting.code, ok]).toEqual([0, true]);
  expect(probes).toContainEqual(
    expect.objectContaining({ id: "memory", status: unenforced.length > 0 ? "accepted" : "held" }),
  );
  expect(readdirSync(dir, { recursive: true })).toEqual(["tmp"]);
});

test("doctor --isolation names a missing engine, and leaves no file", async () => {
  const { cli, dir } = project();
  const { code, stderr } = await cli(["doctor", "--isolation"], { TMPDIR: dir });
  expect([code, stderr, readdirSync(dir)]).toEqual([2, expect.stringContaining("no-engine.sock"), []]);
});
