import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, inject, onTestFinished, test } from "vitest";
import { verify } from "../../src/index.js";
import { listRuns } from "../../src/runs/list.js";
import { repository } from "../review/changes/repository.js";
import { HANG } from "../rig/ollama.js";
import { CLI, containersOf, failingLogs, modelFlags, ollamaFor, project } from "../rig/project.js";
import { COUNT_JOB, connect } from "./client.js";

const [engine] = inject("engines");
const PATIENCE = { timeout: 30_000 };

test("the official client drives a triage, a review and a named job", async () => {
  const user = project({ ...failingLogs("api", "db"), "count.yaml": COUNT_JOB }, engine);
  const { root, commit } = repository({ "app.py": "x = 1\n" });
  commit({ "app.py": "x = 1\neval(input())\n" });
  const flaw = { evidence: ["app.py:2"], finding: "Input is evaluated.", severity: "high" };
  const ollama = await ollamaFor(({ kind, last, fit }) => {
    if (kind !== "work") return undefined;
    if (last.includes("eval")) return { findings: [flaw] };
    return last.includes("ERROR db") ? "not JSON" : { ...fit, evidence: ["api.log:3"] };
  });
  const flags = ["--root", ".", "--root", root, "--job", "count.yaml", "--no-cache", "--max-escalations", "0"];
  const { client, ask } = await connect(user, [...flags, "--analysers=none", ...modelFlags(ollama)]);
  // The client holds each reply against the output schema that it was given here.
  expect((await client.listTools()).tools.flatMap(({ name, outputSchema }) => (outputSchema ? name : []))).toEqual([
    "triage",
    "review",
    "count",
  ]);

  const steps: { progress: number; message: string }[] = [];
  const onprogress = (step) => steps.push(step);
  const triage = await ask("triage", { paths: ["logs/*.log"], parent_run_id: "agent-7" }, { onprogress });
  expect(triage).toMatchObject({
    status: "incomplete",
    parent_run_id: "agent-7",
    findings: [{ citations: [{ file: "api.log", line: 3, text: "ERROR api: connection refused by the database" }] }],
    not_accepted: [{ place: "db.log:1-4", reason: expect.stringContaining("malformed") }],
  });
  expect(steps.map(({ message }) => message)).toContain("2 of 2 tasks done");
  expect(steps.map(({ progress }) => progress)).toEqual(steps.map((_, index) => index + 1));
  expect((await verify(triage.directory, { digest: triage.digest })).ok).toBe(true);

  const [review, count] = await Promise.all([
    ask("review", { directory: root, diff: "main" }),
    ask("count", { paths: ["logs/db.log"] }),
  ]);
  expect(review).toMatchObject({
    status: "complete",
    failed: true,
    findings: [{ citations: [{ text: "eval(input())" }] }],
  });
  expect(count.results).toEqual([{ task_id: "s1.lines", place: "logs/db.log:1-4", result: { stdout: "4\n" } }]);
});

test("a cancelled call has its containers removed, and the server goes on", async () => {
  const user = project({ ...failingLogs("api"), "count.yaml": COUNT_JOB }, engine);
  const ollama = await ollamaFor(() => HANG);
  const { call, ask } = await connect(user, [
    "--root",
    ".",
    "--job",
    "count.yaml",
    "--no-cache",
    ...modelFlags(ollama),
  ]);
  const controller = new AbortController();
  const cancelled = call("triage", { paths: ["logs"] }, { signal: controller.signal });
  await expect.poll(() => ollama.of("work"), PATIENCE).toHaveLength(1);
  const [{ run_id }] = listRuns(user.runsDir);
  expect(await containersOf(engine, run_id)).not.toEqual([]);

  controller.abort();
  await expect(cancelled).rejects.toThrow();
  expect((await ask("count", {})).status).toBe("complete");
  await expect.poll(() => containersOf(engine, run_id), PATIENCE).toEqual([]);
  await expect
    .poll(() => listRuns(user.runsDir), PATIENCE)
    .toMatchObject([{ job: "count" }, { run_id, state: "interrupted" }]);
});

test.for([
  ["the end of its input", 0],
  ["SIGTERM", 143],
] as const)("it writes only the protocol, and cleans up at %s", async ([ending, exitCode]) => {
  const user = project(failingLogs("api"), engine);
  const ollama = await ollamaFor(() => HANG);
  const server = spawn(process.execPath, [CLI, "mcp", "--root", ".", "--no-cache", ...modelFlags(ollama)], {
    cwd: user.dir,
    env: user.env,
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  const done = Promise.all([text(server.stdout), once(server, "close")]);
  const send = (message: object) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  send({ method: "notifications/initialized" });
  send({
    id: 2,
    method: "tools/call",
    params: { name: "triage", arguments: { paths: ["logs"] }, _meta: { progressToken: 0 } },
  });
  await expect.poll(() => ollama.of("work"), PATIENCE).toHaveLength(1);

  if (ending === "SIGTERM") server.kill(ending);
  else server.stdin.end();
  const [stdout, [code]] = await done;
  const [greeting, ...rest] = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, greeting.id, ...new Set(rest.map(({ method }) => method))]).toEqual([
    exitCode,
    1,
    "notifications/progress",
  ]);
  const [{ run_id, state }] = listRuns(user.runsDir);
  expect([state, await containersOf(engine, run_id)]).toEqual(["interrupted", []]);
});

test("exec is offered only if the operator asks, and only on the roots", async () => {
  const user = project({ "app/my.env": "DB_PASSWORD=hunter2secret\n", "beside/a": "" }, engine);
  const [without, { ask, call }] = await Promise.all([
    connect(user, ["--root", "app"]),
    connect(user, ["--root", "app", "--exec"]),
  ]);
  expect((await without.client.listTools()).tools.map(({ name }) => name)).toEqual([
    "triage",
    "review",
    "wait_for_call",
    "cancel_call",
  ]);

  expect(await ask("exec", { command: ["sh"], stdin: "cat my.env; touch new; exit 3" })).toMatchObject({
    failed: true,
    command: { exit_code: 3, stdout: expect.stringMatching(/^DB_PASSWORD=\[REDACTED/) },
    changes: [{ path: "new", change: "added" }],
  });
  expect(await call("exec", { command: ["ls"], path: "../beside" })).toMatchObject({ isError: true });
});
