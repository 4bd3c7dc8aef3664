import { execFile } from "node:child_process";
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import type { RunEvent, RunResult } from "../../src/index.js";
import { setUp, sh } from "../conformance/backend.js";
import { setEnforcing } from "../rig/cluster.js";
import { CLI, failingLogs, modelFlags, project } from "../rig/project.js";
import { backend, cluster, FLAGS, kubectl, leadEnv, limitPods, numberedFiles, objectsOf } from "./harness.js";

const eachFile = (command: string[]) => ({
  inputs: ["in"],
  slices: { by: "file" as const },
  workers: [{ name: "command", command, budget: { seconds: 200 } }],
});
const jobFile = (command: string[]) => ({ "job.yaml": JSON.stringify({ version: 1, ...eachFile(command) }) });
const causes = ({ results }: RunResult) =>
  results.flatMap(({ attempts }) => attempts.flatMap(({ cause }) => cause ?? []));

test("triage runs from the command line, and leaves nothing", async () => {
  const { cli, ollama } = await setUp(backend, failingLogs("api", "db"));
  const { code, stdout, stderr } = await cli(["triage", "logs", "--json", ...FLAGS, ...modelFlags(ollama)], leadEnv());
  expect(code, stderr).toBe(0);
  const result: RunResult = JSON.parse(stdout);
  expect([result.results.map(({ accepted }) => accepted), result.warnings]).toEqual([[true, true], []]);
  expect(
    ollama
      .of("work")
      .map(({ last }) => last)
      .join(),
  ).toContain("connection refused by the database");
  expect(await objectsOf(result.run_id)).toEqual([]);
});

test("doctor --isolation passes", async () => {
  const { code, stdout, stderr } = await project().cli(["doctor", "--isolation", "--json", ...FLAGS], leadEnv());
  expect(code, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, refusal: null });
});

test("a lead in a Pod uses that Pod's account and namespace", async () => {
  const account = { token: cluster.token, namespace: "porthole", "ca.crt": readFileSync(join(cluster.dir, "tls.crt")) };
  const { dir, env } = project({ ...numberedFiles(1), ...jobFile(sh("cat *")), ...account });
  const folder = "/var/run/secrets/kubernetes.io/serviceaccount";
  const script = `mount -t tmpfs tmpfs /run && mkdir -p ${folder} && cp token namespace ca.crt ${folder} && exec "$@"`;
  const argv = ["--mount", "sh", "-c", script, "sh", process.execPath, CLI, "run", "job.yaml", "--json", ...FLAGS];
  const inPod = { HOME: dir, KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: String(cluster.port) };
  const { stdout } = await promisify(execFile)("unshare", argv, { cwd: dir, env: { ...env, ...inPod } });
  expect(JSON.parse(stdout).results).toMatchObject([{ result: { stdout: "0\n" } }]);
});

test("where NetworkPolicy is not enforced, commands are refused until the risk is accepted", async () => {
  await setEnforcing(cluster, false);
  onTestFinished(() => setEnforcing(cluster, true));
  const { run, eventsOf } = await setUp(backend, numberedFiles(1));
  await expect(run(eachFile(["true"]))).rejects.toMatchObject({
    code: "isolation",
    message: expect.stringMatching(/does not enforce the network limit \(a Pod with a worker's labels reached/),
  });
  expect(eventsOf("attempt-started")).toEqual([]);
  const accepted = await run(eachFile(["true"]), { acceptUnenforced: ["network"] });
  expect(accepted).toMatchObject({ status: "complete", warnings: [expect.stringContaining("the network limit")] });
});

test.each([
  ["porthole-deny-all", "a Pod with a worker's labels reached"],
  ["porthole-canary", "it could not be tested"],
])("without the policy %s, commands are refused", async (policy, cause) => {
  await kubectl(`delete networkpolicy ${policy}`);
  onTestFinished(async () => void (await kubectl("apply --kustomize deploy")));
  const { run } = await setUp(backend, numberedFiles(1));
  await expect(run(eachFile(["true"]))).rejects.toThrow(`the network limit (${cause}`);
});

test("a window is plain files with their names and modes, and one that is too large fails alone", async () => {
  const line = `${"x".repeat(63)}\n`;
  const { run, dir } = await setUp(backend, {
    ...{ "in/tree/run.sh": "#!/bin/sh\necho ran\n", "in/tree/a/b/.c+d": "deep\n" },
    ...{ "in/full/file": line.repeat(2 ** 14), "in/over/file": line.repeat(2 ** 14 + 1) },
  });
  chmodSync(join(dir, "in/tree/run.sh"), 0o755);
  const look = "[ ! -e run.sh ] || ./run.sh; find . ! -type d | sort | xargs stat -c '%A %s %n'";
  const result = await run({ ...eachFile(sh(look)), slices: { by: "directory" } });
  expect(result.results.map(({ result, reason }) => result ?? reason)).toEqual([
    { stdout: "-r--r--r-- 1048576 ./file\n" },
    expect.stringContaining("window-too-large: the window has 1048640 bytes"),
    { stdout: "ran\n-r--r--r-- 5 ./a/b/.c+d\n-r-xr-xr-x 19 ./run.sh\n" },
  ]);
});

test("50 slices finish although Pods are deleted midway", async () => {
  const { run } = await setUp(backend, numberedFiles(50));
  const deletions: Promise<string>[] = [];
  let started = 0;
  const onEvent = (event: RunEvent) => {
    if (event.type !== "attempt-started" || ++started % 10 !== 0) return;
    // The second form takes the Pods that are starting, too.
    const which = started === 30 ? "--all" : event.container;
    deletions.push(kubectl(`delete pod ${which} --wait=false --ignore-not-found`));
  };
  const result = await run(eachFile(sh("sleep 4; cat *")), { concurrency: 10, onEvent });
  await Promise.all(deletions);
  const fileOf = new Map(result.slices.map(({ slice_id, file }) => [slice_id, file]));
  const outputs = result.results.map(({ slice_id, result }) => [fileOf.get(slice_id), Object(result).stdout]);
  expect([result.status, outputs.length, Object.fromEntries(outputs)]).toEqual(["complete", 50, numberedFiles(50)]);
  expect(causes(result)).toContain("evicted");
  expect(causes(result).filter((cause) => cause !== "evicted" && cause !== "start-failed")).toEqual([]);
  expect(await objectsOf(result.run_id)).toEqual([]);
});

test("a quota below the concurrency slows a run, and fails no attempt", async () => {
  await limitPods(2);
  const { run } = await setUp(backend, numberedFiles(6));
  const result = await run(eachFile(sh("cat *")), { concurrency: 6 });
  expect([result.status, result.results.length, causes(result)]).toEqual(["complete", 6, []]);
});

test("the cluster removes what a killed lead left, and spares a run that outlasts the same lease", async () => {
  const busyLead = async (seconds: number) => {
    const { start, runsDir } = project({ ...numberedFiles(1), ...jobFile(["sleep", String(seconds)]) });
    const lead = start(["run", "job.yaml", "--json", ...FLAGS], leadEnv());
    const runId = () => String(readdirSync(runsDir).find((name) => /^\d/.test(name)));
    const trace = () => readFileSync(join(runsDir, runId(), "trace.jsonl"), "utf8");
    await expect.poll(trace, { timeout: 120_000, interval: 500 }).toContain("attempt-started");
    return { ...lead, runId: runId() };
  };
  const [killed, interrupted, live] = await Promise.all([busyLead(150), busyLead(150), busyLead(70)]);
  killed.child.kill("SIGKILL");
  interrupted.child.kill("SIGINT");
  expect([(await interrupted.done).code, await objectsOf(interrupted.runId)]).toEqual([130, []]);

  await kubectl(
    `wait pods --selector=porthole.run=${killed.runId},porthole.role=worker --for=jsonpath={.status.phase}=Failed`,
  );
  expect((await objectsOf(killed.runId)).map((name) => name.split("/")[0])).toEqual([
    "pod",
    "pod",
    "secret",
    "job.batch",
  ]);
  await expect.poll(() => objectsOf(killed.runId), { timeout: 100_000, interval: 2000 }).toEqual([]);
  const result: RunResult = JSON.parse((await live.done).stdout);
  expect([result.status, causes(result)]).toEqual(["complete", []]);
});
