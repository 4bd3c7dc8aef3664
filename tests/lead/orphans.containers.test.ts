import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { clientOf } from "../backend/engine/harness.js";
import { engineBackend, stagedBy } from "../conformance/engine.js";
import type { TestEngine } from "../rig/engines.js";
import { project } from "../rig/project.js";

const engines = inject("engines");

/** Leads that share a staging folder, each the built command with one worker that runs `script`. */
async function leadsOn(engine: TestEngine) {
  const user = project({ "in/a": "a\n", "in/b": "b\n" }, engine);
  const env = { XDG_CACHE_HOME: join(user.dir, "cache") };
  const [{ docker }, { unenforced }] = await Promise.all([clientOf(engine), engineBackend(engine)]);
  const flags = [
    ...["--concurrency", "1", "--no-cache"],
    ...(engine.runtime ? ["--runtime", engine.runtime] : []),
    ...(unenforced.length > 0 ? ["--accept-unenforced", unenforced.join()] : []),
  ];
  return (name: string, inputs: string[], script: string, seconds = 120) => {
    const workers = [{ name, command: ["sh", "-c", script], budget: { seconds } }];
    user.write({ [`${name}.json`]: JSON.stringify({ version: 1, inputs, workers }) });
    const { child, done } = user.start(["run", `${name}.json`, ...flags], env);
    const owner = `-${child.pid}-`;
    const containers = async () =>
      (await docker.listContainers({ all: true })).filter(({ Labels }) => Labels["porthole.owner"]?.includes(owner));
    const running = async () => (await containers()).filter(({ State }) => State === "running");
    async function commandHasStarted() {
      const started = (await running()).map(async ({ Id }) => {
        const exec = await docker.getContainer(Id).exec({ Cmd: ["ls", "/tmp/started"], AttachStdout: true });
        return Buffer.concat(await (await exec.start({})).toArray()).includes("/tmp/started");
      });
      return (await Promise.all(started)).includes(true);
    }
    const atWork = () => expect.poll(commandHasStarted, { timeout: 60_000, interval: 200 }).toBe(true);
    return { child, done, containers, running, atWork, staged: () => stagedBy(owner, env) };
  };
}

describe.each(engines)("$kind", (engine) => {
  test("a killed lead's containers stop within 5 s, and the next run removes them but not a live run's", async () => {
    const lead = await leadsOn(engine);
    // It has two slices and one permit, so one container is busy and one waits for its window.
    const doomed = lead("doomed", ["in"], "trap '' TERM HUP INT; touch /tmp/started; while :; do :; done");
    const live = lead("live", ["in/a"], "touch /tmp/started; sleep 120");
    await Promise.all([doomed.atWork(), live.atWork()]);
    await expect.poll(doomed.running, { timeout: 60_000 }).toHaveLength(2);

    doomed.child.kill("SIGKILL");
    await expect.poll(doomed.running, { timeout: 5000, interval: 200 }).toEqual([]);
    expect(doomed.staged()).toHaveLength(2);

    expect((await lead("next", ["in/a"], "true").done).code).toBe(0);
    expect([await doomed.containers(), doomed.staged()]).toEqual([[], []]);
    expect([(await live.running()).length, live.staged().length]).toEqual([1, 1]);

    live.child.kill("SIGTERM");
    expect((await live.done).code).toBe(143);
    expect([await live.containers(), live.staged()]).toEqual([[], []]);
  });
});

describe.each(engines.slice(0, 1))("$kind", (engine) => {
  test("a stopped lead's worker ends at its deadline", async () => {
    const stopped = (await leadsOn(engine))("stopped", ["in/a"], "touch /tmp/started; sleep 120", 4);
    await stopped.atWork();
    stopped.child.kill("SIGSTOP");
    expect(await stopped.running()).toHaveLength(1);
    // Far sooner than the command's end, or the minute after which a worker gives up on a silent lead.
    await expect.poll(stopped.running, { timeout: 20_000, interval: 500 }).toEqual([]);

    stopped.child.kill("SIGCONT");
    expect(await stopped.done).toMatchObject({ code: 3, stderr: expect.stringContaining("ran out of time") });
    expect([await stopped.containers(), stopped.staged()]).toEqual([[], []]);
  });
});
