import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PortholeError } from "../contract/errors.js";
import { findProgram } from "../host/programs.js";
import { ollamaServer } from "../models/address.js";
import { probe } from "../models/probe.js";
import { privateHome } from "./private-home.js";

export interface OllamaServer {
  url: string;
  /** Resolves once the server has gone. It is idempotent. */
  stop(): Promise<void>;
}

const START_LIMIT_MS = 60_000;
const STOP_LIMIT_MS = 5_000;

/**
 * The shell becomes the server, and leaves a watcher on stdin. That pipe closes however porthole ends,
 * even by SIGKILL, and the watcher then ends the whole process group: the server and its model runners.
 */
const SERVE_UNTIL_STDIN_CLOSES = 'exec 3<&0; (read _ <&3; kill -TERM -$$) 2>/dev/null & exec "$0" serve';

/** Serves the models that set-up fetched. Undefined when set-up has never made a private store. */
export async function startPrivateOllama(env: NodeJS.ProcessEnv): Promise<OllamaServer | undefined> {
  const { models } = privateHome(env);
  if (!existsSync(models)) return undefined;
  const program = findOllama(env);
  if (program) return serve(program, env);
  throw new PortholeError("model", `There are models in ${models}, but no ollama program.`, "Run `porthole setup`.");
}

export function findOllama(env: NodeJS.ProcessEnv): string | undefined {
  return findProgram("ollama", env.PATH) ?? findProgram("ollama", join(privateHome(env).prefix, "bin"));
}

/** Runs `program` on the private store and a free loopback port, with Ollama's cloud turned off. */
export async function serve(program: string, env: NodeJS.ProcessEnv): Promise<OllamaServer> {
  const { root, models } = privateHome(env);
  await mkdir(models, { recursive: true });
  const url = `http://127.0.0.1:${await freePort()}`;
  const child = spawn("/bin/sh", ["-c", SERVE_UNTIL_STDIN_CLOSES, program], {
    env: { ...env, HOME: root, OLLAMA_HOST: url, OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: "1" },
    stdio: ["pipe", "ignore", "pipe"],
    detached: true,
  });

  let logTail = "";
  let running = true;
  child.stderr.on("data", (chunk) => {
    logTail = `${logTail}${chunk}`.slice(-2_000);
  });
  const ended = once(child, "close")
    .catch((error: Error) => (logTail = error.message))
    .finally(() => (running = false));

  async function stop(): Promise<void> {
    child.stdin.destroy();
    const timer = setTimeout(() => {
      child.kill("SIGKILL");
      child.stderr.destroy();
    }, STOP_LIMIT_MS);
    await ended;
    clearTimeout(timer);
  }

  for (const deadline = Date.now() + START_LIMIT_MS; running && Date.now() < deadline; await sleep(50)) {
    if ("models" in (await probe(ollamaServer(url)))) return { url, stop };
  }
  await stop();
  throw new PortholeError(
    "model",
    `${program} did not start: ${logTail.trim().split("\n").at(-1) || "it gave no reason"}`,
    "Reinstall Ollama, or name one that is running with --ollama URL.",
  );
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
