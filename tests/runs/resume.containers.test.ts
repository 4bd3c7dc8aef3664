import { execFile, execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, inject, onTestFinished, test } from "vitest";
import { resume, verify } from "../../src/index.js";
import { listRuns } from "../../src/runs/list.js";
import { type Chat, HANG, LEAD, type Script, WORKER } from "../rig/ollama.js";
import { CLI, failingLogs, modelFlags, ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const NAMES = ["api", "db"];

const logOf = ({ prompt }: Chat) => NAMES.find((name) => prompt.includes(`ERROR ${name}:`));

/** A triage of two logs, one at a time. The second needs an escalation. `script.first` can step in before that. */
async function triage() {
  const user = project(failingLogs(...NAMES), engine);
  const script: { first?: Script } = {};
  const ollama = await ollamaFor(async (chat) => {
    const isSecond = chat.kind === "work" && logOf(chat) !== logOf(ollama.of("work")[0]);
    return (await script.first?.(chat)) ?? (isSecond && chat.model === WORKER ? "not JSON" : undefined);
  });
  const flags = ["--no-cache", "--json", "--concurrency", "1"];
  const args = ["triage", "logs", ...flags, ...modelFlags(ollama)];
  const latest = () => listRuns(user.runsDir)[0];

  /** Starts the run, and gives it back once a call that `at` picks is waiting for its answer. */
  async function startUntil(at: (chat: Chat) => boolean) {
    const reached = new Promise((resolve) => {
      script.first = (chat) => {
        if (at(chat)) resolve(chat);
        return at(chat) ? HANG : undefined;
      };
    });
    const running = user.start(args);
    await Promise.race([reached, running.done.then(({ stderr }) => expect.fail(stderr))]);
    script.first = undefined;
    return running;
  }

  /** Gives the logs that workers were asked about. */
  async function resumeToTheEnd() {
    const before = ollama.of("work").length;
    const { code, stdout, stderr } = await user.cli(["runs", "resume", "--json"]);
    expect(code, stderr).toBe(0);
    const { results, digest } = JSON.parse(stdout);
    expect(results).toMatchObject([{ accepted: true }, { accepted: true }]);
    expect(await verify(undefined, { runsDir: user.runsDir, digest })).toMatchObject({
      altered: [],
      ok: true,
      state: "complete",
    });
    return [...new Set(ollama.of("work").slice(before).map(logOf))].sort();
  }

  const second = () => NAMES.filter((name) => name !== logOf(ollama.of("work")[0]));
  return { ...user, ollama, script, args, latest, startUntil, resumeToTheEnd, second };
}

type Triage = Awaited<ReturnType<typeof triage>>;

test.for<[string, (chat: Chat, run: Triage) => boolean, number]>([
  ["the plan", ({ kind }) => kind === "plan", 0],
  ["the workers", (chat, run) => chat.kind === "work" && logOf(chat) === run.second()[0], 1],
  ["an escalation", ({ kind, model }) => kind === "work" && model === LEAD, 1],
  ["the summary", ({ kind }) => kind === "summary", 2],
])("after kill -9 during %s, and a torn trace line, only the rest is done", async ([, at, accepted]) => {
  const run = await triage();
  const { child, done } = await run.startUntil((chat) => at(chat, run));
  await expect.poll(run.latest, { timeout: 30_000 }).toMatchObject({ state: "running", accepted });
  child.kill("SIGKILL");
  await done;
  appendFileSync(join(run.latest().directory, "trace.jsonl"), '{"time":"2026-');
  expect(await verify(run.latest().directory)).toMatchObject({ ok: true, state: "unfinished" });

  const due = accepted === 0 ? NAMES : accepted === 1 ? run.second() : [];
  expect(await run.resumeToTheEnd()).toEqual(due);
});

test("a live run is not resumed, while another run shares its directory; once interrupted, it is", async () => {
  const run = await triage();
  const { child, done } = await run.startUntil(({ kind }) => kind === "summary");
  const { run_id } = run.latest();
  expect(await run.cli(["runs", "resume"])).toMatchObject({ code: 2, stderr: expect.stringContaining("still going") });

  expect((await run.cli(run.args)).code).toBe(0);
  expect(listRuns(run.runsDir)).toMatchObject([{ state: "complete" }, { run_id, state: "running" }]);
  expect((await verify(run.latest().directory)).ok).toBe(true);

  child.kill("SIGTERM");
  expect((await done).code).toBe(143);
  // A resume that cannot start loses nothing.
  const result = () => readFileSync(join(run.runsDir, run_id, "result.json"), "utf8");
  const interrupted = result();
  expect((await run.cli(["runs", "resume", run_id, "--lead-model", "absent"])).code).toBe(2);
  expect(result()).toBe(interrupted);
  expect(await verify(run_id, run)).toMatchObject({ ok: true, state: "unfinished" });
  expect((await run.cli(["runs", "resume", run_id])).code).toBe(0);
  expect(await verify(run_id, run)).toMatchObject({ ok: true, state: "complete" });
});

test("only the owner can read a record, whatever the umask, and resuming a complete one asks nothing", async () => {
  const run = await triage();
  const umask = process.umask(0);
  const running = run.start(run.args);
  process.umask(umask);
  const first = await running.done;
  const top = join(run.dir, ".porthole");
  const paths = [top, ...readdirSync(top, { recursive: true }).map((name) => join(top, String(name)))];
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);

  const asked = run.ollama.requests.length;
  expect(await run.cli(["runs", "resume", "--json"])).toMatchObject({ code: 0, stdout: first.stdout });
  expect(run.ollama.requests).toHaveLength(asked);
  expect(await resume(undefined, run.options({ failOn: "high" }))).toMatchObject({
    status: "complete",
    fail_on: "high",
  });
  expect(run.ollama.of("work")).toHaveLength(3);
});

test("after a full disk, only the rest is done", async () => {
  const run = await triage();
  mkdirSync(run.runsDir, { recursive: true });
  if (spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "porthole-test", run.runsDir]).status !== 0)
    return overflowFileSizeLimit(run);
  onTestFinished(() => void execFileSync("umount", ["-l", run.runsDir]));

  const ballast = join(run.runsDir, "ballast");
  run.script.first = async ({ kind, model }) => {
    if (kind !== "work" || model !== LEAD) return;
    await expect.poll(run.latest, { timeout: 30_000 }).toMatchObject({ accepted: 1 });
    expect(() => writeFileSync(ballast, Buffer.alloc(2 ** 20))).toThrow("ENOSPC");
  };
  const full = { code: 2, stderr: expect.stringMatching(/the disk is full.*porthole runs resume/s) };
  expect(await run.cli(run.args)).toMatchObject(full);
  run.script.first = undefined;
  expect(await run.cli(["runs", "resume"])).toMatchObject(full);

  rmSync(ballast);
  expect(await run.resumeToTheEnd()).toEqual(run.second());
});

/** Where nothing can be mounted, the kernel still refuses a write part of the way through the trace. */
async function overflowFileSizeLimit(run: Triage) {
  const limited = ["-c", 'ulimit -f 10; exec "$@"', "bash", process.execPath, CLI, ...run.args];
  const failed = promisify(execFile)("bash", limited, { cwd: run.dir, env: run.env });
  await expect(failed).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining("Cannot write to") });
  expect(run.latest()).toMatchObject({ state: "unfinished", accepted: 1 });
  expect(await run.resumeToTheEnd()).toEqual(run.second());
}
