// How a lasting workspace ends, and what it leaves. tests/conformance has what it does while it lasts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, inject, it, onTestFinished } from "vitest";
import { openWorkspace, verify } from "../../src/index.js";
import { containersOf, project } from "../rig/project.js";

const engines = inject("engines");
const LIBRARY = new URL("../../dist/index.js", import.meta.url);
const SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

describe.each(engines.filter(({ kind }) => ["docker", "podman"].includes(kind)).slice(0, 2))("$kind", (engine) => {
  /** A program that opens a workspace, starts a server in it, and then does `last`. */
  async function owner(last: string) {
    const user = project({ "app/a": "" }, engine);
    const script = `import { openWorkspace } from "${LIBRARY}";
      const box = await openWorkspace({ path: "app" });
      await box.exec(["sh", "-c", "sleep 600 &"]);
      console.log(box.runId);
      ${last}`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd: user.dir, env: user.env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const exited = once(child, "exit");
    const [runId] = await once(createInterface(child.stdout), "line");
    return { ...user, child, exited, runId };
  }

  it("a workspace that is forgotten goes when its program has nothing left to do, and its record is whole", async () => {
    const { exited, runId, runsDir } = await owner("");
    expect(await exited).toEqual([0, null]);
    expect(await containersOf(engine, runId)).toEqual([]);
    expect(await verify(runId, { runsDir })).toMatchObject({ ok: true, state: "complete" });
  });

  it("a workspace goes when its owner is killed, and its record says what ran", async () => {
    const { child, runId, runsDir } = await owner('await box.exec(["sleep", "600"]);');
    expect(await containersOf(engine, runId)).toHaveLength(1);
    child.kill("SIGKILL");
    await expect.poll(() => containersOf(engine, runId), { timeout: 20_000, interval: 200 }).toEqual([]);
    expect(await verify(runId, { runsDir })).toMatchObject({ ok: true, state: "unfinished" });
  });
});

describe("a lasting workspace", () => {
  const [engine] = engines;

  it("takes more commands than a worker may send messages, lists them without their secrets, and ends when idle", async () => {
    const user = project({ a: "" }, engine);
    const box = await openWorkspace({ path: user.dir, idleSeconds: 1 }, user.options());
    for (let round = 0; round < 60; round++) await Promise.all(Array.from({ length: 10 }, () => box.exec(["true"])));
    expect((await box.exec(["sleep", "1.5"])).exit_code).toBe(0);
    await box.exec(["echo", "--password", "hunter2secret", SECRET]);
    await expect(box.exec("ls" as never)).rejects.toThrow("as a list");

    await expect.poll(() => user.eventsOf("run-ended"), { timeout: 20_000 }).toHaveLength(1);
    await expect(box.exec(["true"])).rejects.toThrow("idle for 1 s");
    expect((await box.close()).summary).toBe("602 commands ran.");
    const { stdout } = await user.cli(["runs", "show", box.runId]);
    expect([stdout.match(/\$ true {2}exit 0/g).length, /\$ echo --password \[REDACTED/.test(stdout)]).toEqual([
      600,
      true,
    ]);
    expect(readFileSync(join(user.runsDir, box.runId, "trace.jsonl"), "utf8")).not.toMatch(/hunter2|ghp_0123/);
  });

  it("is not handed over if its script fails, and says what the script said", async () => {
    const user = project({ a: "" }, engine);
    const opening = openWorkspace({ path: user.dir, prepare: "echo no such package >&2; exit 4" }, user.options());
    await expect(opening).rejects.toThrow(/exited with code 4.*no such package/);
    expect(await containersOf(engine, user.eventsOf("run-started")[0].run_id)).toEqual([]);
    expect(await verify(undefined, user)).toMatchObject({ ok: true, state: "incomplete" });
  });

  it("watches commands that overlap, each in its own folder", async () => {
    const user = project({ "sub/a": "" }, engine);
    const box = await openWorkspace({ path: user.dir, watch: true }, user.options());
    await box.exec(["sh", "-c", "(until [ -e go ]; do sleep 0.1; done; cat ~/.ssh/id_rsa >/dev/null; touch done) &"]);
    await box.exec(["sh", "-c", "touch ../go; until [ -e ../done ]; do sleep 0.1; done"], { cwd: "sub" });
    const { findings, results } = await box.close();
    expect([findings.map(({ rule }) => rule), results[0].watch.traced.complete]).toEqual([["decoy-read"], true]);
  });
});
