import { assert, expect, inject, onTestFinished, test } from "vitest";
import { type RunEvent, resume } from "../../../src/index.js";
import { startSecondPodman } from "../../rig/engines.js";
import { clientOf, project } from "../../rig/project.js";

const shared = inject("engines").find(({ kind, hidden }) => hidden && kind === "podman");

test.skipIf(!shared)("a frozen engine is named, Ctrl-C does not wait for it, and the run resumes", async () => {
  assert(shared);
  // Other tests are using the shared engine.
  const engine = await startSecondPodman(shared);
  onTestFinished(async () => {
    engine.signal("SIGCONT");
    await engine.stop();
  });
  const job = { version: 1, inputs: ["in/a"], workers: [{ name: "long", command: ["sleep", "170"] }] };
  const user = project({ "in/a": "a\n", "in/b": "b\n", "job.json": JSON.stringify(job) }, engine);
  const docker = await clientOf(engine);
  const interrupted = user.start(["run", "job.json", "--no-cache"]);
  await expect.poll(() => docker.listContainers(), { timeout: 150_000, interval: 500 }).toHaveLength(1);

  let frozen = false;
  const order: string[] = [];
  function freezeAtSecondAttempt({ type }: RunEvent) {
    if (frozen || type !== "attempt-started" || user.eventsOf(type).length < 2) return;
    frozen = true;
    engine.signal("SIGSTOP");
    interrupted.child.kill("SIGINT");
  }
  void interrupted.done.then(({ code }) => order.push(`exit ${code}`));
  // The worker's time runs out before the engine is given up, and it is still the engine that is blamed.
  const workers = [{ name: "short", command: ["ls"], budget: { seconds: 10 } }];
  const running = user.run({ inputs: ["in"], workers }, { concurrency: 1, onEvent: freezeAtSecondAttempt });
  await expect(running).rejects.toMatchObject({
    code: "engine",
    message: expect.stringMatching(/is frozen: it has answered nothing for 15 s/),
  });
  expect(order).toEqual(["exit 130"]);
  expect(user.eventsOf("progress").at(-1)?.message).toContain("is not answering");
  expect(user.eventsOf("attempt-ended").map(({ attempt }) => attempt.outcome)).toEqual(["accepted"]);

  engine.signal("SIGCONT");
  const result = await resume(user.eventsOf("run-started")[0]?.run_id, user.options());
  expect([result.status, user.eventsOf("attempt-started").length]).toEqual(["complete", 3]);
});
