import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, inject, it } from "vitest";
import { loadJob } from "../src/index.js";
import { WORKER } from "./rig/ollama.js";
import { ollamaFor, project } from "./rig/project.js";

const [engine] = inject("engines");

async function runExample(name: string, script?) {
  const ollama = await ollamaFor(script);
  const result = await project({}, engine).run(await loadJob(`examples/${name}/job.yaml`), { ollama: [ollama.url] });
  expect(result.status).toBe("complete");
  return { ...result, ollama };
}

it("scripts: runs each script in a container, and none on the host", async () => {
  const { results, ollama } = await runExample("scripts");
  expect(results.map(({ result }) => result.exit_code === 0)).toEqual([true, false]);
  expect(existsSync("/porthole-example-marker")).toBe(false);
  expect(ollama.requests).toEqual([]);
});

it("package: reports what the install script tried, with no model", async () => {
  const { findings, ollama } = await runExample("package");
  expect(findings.map(({ rule }) => rule)).toEqual(["decoy-leaked", "decoy-read", "startup-file", "network-tried"]);
  expect(findings[1]?.script).toMatch(/tiny-colors\/setup.js$/);
  expect(ollama.requests).toEqual([]);
});

it("stranger: its test passes, and the package that it depends on is named for what it tried", async () => {
  const { code, stderr } = await project({}, engine).cli(["test", resolve("examples/stranger"), "--watch"]);
  expect([code, stderr]).toEqual([0, expect.stringMatching(/tiny-colors.* read the decoy ~\/.ssh\/id_rsa.*1 passed/s)]);
});

it("swarm: both specialists are reviewed", async () => {
  const { results } = await runExample("swarm");
  expect(results.map(({ second_opinion }) => second_opinion?.rounds)).toEqual([1, 1]);
});

it("projects: the coordinator starts a child for each project", async () => {
  const tasks = ["billing", "notifier"].map((path) => ({ path, task: "Name the database" }));
  const { results } = await runExample("projects", ({ step, system }) =>
    step === 1 && system.includes("Delegate") ? { tool: "delegate", tasks } : undefined,
  );
  expect(results[0].children).toMatchObject([{ accepted: true }, { accepted: true }]);
});

it("workspace: calls a server before and after a timeout, and prints the patch", async () => {
  const { env, dir } = project({}, engine);
  const { stdout } = await promisify(execFile)(process.execPath, [resolve("examples/workspace/session.mjs")], {
    cwd: dir,
    env,
  });
  expect(stdout).toMatch(
    /^The server says: Helo\n.* 124\n.*now says: Hello\ndiff --git a\/greeting.txt .*-Helo\n\+Hello\n$/s,
  );
});

it("library: prints typed results", async () => {
  const { env, dir } = project({}, engine);
  const ollama = await ollamaFor();
  const options = { cwd: dir, env: { ...env, OLLAMA_HOST: ollama.url } };
  const { stdout } = await promisify(execFile)(
    resolve("node_modules/.bin/tsx"),
    [resolve("examples/library/tickets.ts"), WORKER],
    options,
  );
  expect(stdout).toBe("bug: some topic\nbug: some topic\n");
});
