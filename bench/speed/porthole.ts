// Runs the built command as a user would, and watches it from outside.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { RunResult } from "../../src/index.js";
import type { TestEngine } from "../../tests/rig/engines.js";
import { LEAD, WORKER } from "../../tests/rig/ollama.js";
import { PLAIN_ENV, scratchFolder } from "../measure.js";

export const CLI: string = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
export const CONCURRENCY = 4;

export interface Setting {
  engine: TestEngine;
  network: "host" | "relay";
}

export interface Watched {
  result: RunResult;
  seconds: number;
  peakMb: number;
  mostOpenFiles: number;
}

/** A job of that many different slices, each the size of a triage window. */
export function jobOf(slices: number, lines = 50): string {
  const folder = scratchFolder();
  mkdirSync(join(folder, "in"));
  for (let slice = 0; slice < slices; slice++) {
    const log = Array.from(
      { length: lines },
      (_, line) => `09:00:${line} WARN [shard-${slice}] request ${line * slice} waited for a free connection\n`,
    );
    writeFileSync(join(folder, "in", `${slice}.log`), log.join(""));
  }
  writeFileSync(
    join(folder, "job.json"),
    JSON.stringify({ version: 1, inputs: ["in"], workers: [{ name: "w", task: "Say what failed." }] }),
  );
  return join(folder, "job.json");
}

export async function porthole(
  { engine, network }: Setting,
  args: string[],
  servers: { url: string }[],
  env = {},
): Promise<Watched> {
  const flags = ["--json", "--network", network, "--concurrency", `${CONCURRENCY}`, "--runs-dir", scratchFolder()];
  const models = [...servers.flatMap(({ url }) => ["--ollama", url]), "--lead-model", LEAD, "--worker-model", WORKER];
  const [command = "", ...rest] = args;
  const started = performance.now();
  const child = spawn(process.execPath, [CLI, command, ...flags, ...models, ...rest], {
    env: { ...PLAIN_ENV, ...engine.env, ...env },
  });
  const seen = { peakMb: 0, mostOpenFiles: 0 };
  const watch = setInterval(() => {
    try {
      seen.mostOpenFiles = Math.max(seen.mostOpenFiles, readdirSync(`/proc/${child.pid}/fd`).length);
      const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1];
      seen.peakMb = Math.max(seen.peakMb, Number(peakKb ?? 0) / 1024);
    } catch {
      // It has just ended, or this is not Linux.
    }
  }, 100);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  clearInterval(watch);
  if (code !== 0) throw new Error(`porthole exited with ${code}:\n${stderr.slice(-2000)}`);
  return { result: JSON.parse(stdout), seconds: (performance.now() - started) / 1000, ...seen };
}
