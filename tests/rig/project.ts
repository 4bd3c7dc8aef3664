// A user's folder, for tests that run porthole in it: through the library, or as the built command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { discover } from "../../src/backend/engine/discover.js";
import { type JobDefinition, type RunEvent, type RunOptions, run } from "../../src/index.js";
import type { TestEngine } from "./engines.js";
import { LEAD, type OllamaOptions, type Script, scriptedOllama, WORKER } from "./ollama.js";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** A scripted Ollama that stops when the test ends. */
export async function ollamaFor(script?: Script, options?: OllamaOptions) {
  const ollama = await scriptedOllama(script, options);
  onTestFinished(ollama.close);
  return ollama;
}

/** With no engine, the engine's address is a socket in the test's own folder, which nothing listens on. */
export function project(files: Record<string, string | Buffer> = {}, engine?: TestEngine) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "porthole-test-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const dir = join(root, "work");
  const runsDir = join(dir, ".porthole/runs");
  const write = (more: typeof files) => {
    for (const [name, content] of Object.entries(more)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), content);
    }
  };
  mkdirSync(dir);
  write(files);
  const env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    PORTHOLE_OFFLINE: process.platform === "linux" ? "1" : "",
    ...(engine?.env ?? { DOCKER_HOST: `unix://${root}/no-engine.sock`, XDG_CACHE_HOME: join(root, "cache") }),
  };
  const events: RunEvent[] = [];
  const options = (given: RunOptions = {}): RunOptions => ({
    ...{ env, runsDir, leadModel: LEAD, workerModel: WORKER, cache: false, runtime: engine?.runtime },
    ...given,
    onEvent(event) {
      events.push(event);
      given.onEvent?.(event);
    },
  });

  function start(args: string[], extraEnv: NodeJS.ProcessEnv = {}, stdin = "") {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: dir, env: { ...env, ...extraEnv } });
    onTestFinished(() => void child.kill("SIGKILL"));
    child.stdin.on("error", () => {}).end(stdin);
    const done = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { child, done: done.then(([stdout, stderr, [code]]) => ({ stdout, stderr, code: code as number | null })) };
  }

  return {
    dir,
    runsDir,
    env,
    write,
    events,
    options,
    eventsOf: <Type extends RunEvent["type"]>(type: Type) =>
      events.filter((event): event is Extract<RunEvent, { type: Type }> => event.type === type),
    run: (job: JobDefinition, given?: RunOptions) => run({ directory: dir, ...job }, options(given)),
    start,
    cli: (...args: Parameters<typeof start>) => start(...args).done,
  };
}

/** The flags that point the command at a scripted Ollama. */
export function modelFlags(...servers: { url: string }[]): string[] {
  return [...servers.flatMap(({ url }) => ["--ollama", url]), "--lead-model", LEAD, "--worker-model", WORKER];
}

export async function clientOf(engine: TestEngine) {
  return (await discover({ env: engine.env, platform: process.platform, root: "/" })).docker;
}

/** Running or not. */
export async function containersOf(engine: TestEngine, runId: string) {
  return (await clientOf(engine)).listContainers({ all: true, filters: { label: [`porthole.run=${runId}`] } });
}

/** A log for each name, each with its own error on line 3. */
export function failingLogs(...names: string[]): Record<string, string> {
  const troubles = [
    "connection refused by the database",
    "no space left on device",
    "certificate has expired",
    "queue is full",
  ];
  const log = (name: string, index: number) =>
    `INFO ${name} is starting\nINFO ${name} is ready\nERROR ${name}: ${troubles[index % troubles.length]}\nINFO ${name} is stopping\n`;
  return Object.fromEntries(names.map((name, index) => [`logs/${name}.log`, log(name, index)]));
}
