import { expect, onTestFinished } from "vitest";
import type { Guard } from "../../src/backend/backend.js";
import type { JobDefinition, RunOptions, RunResult } from "../../src/index.js";
import { runTrials, type Trial } from "../../src/isolation/trials.js";
import type { Script } from "../rig/ollama.js";
import { ollamaFor, project } from "../rig/project.js";

/** What the suite needs to know of a backend. Only the suite's own test bodies call the functions. */
export interface Backend {
  /** What selects it, `env` included. */
  options(): RunOptions;
  /** The limits that it is known not to enforce. The suite checks that it says so, and then accepts the risk. */
  unenforced: Guard[];
  /** Whether its host network is this machine's. */
  hostNetwork: boolean;
  /** Whether a container goes on when the kernel has killed one of its processes for memory. */
  survivesMemoryKill?: boolean;
  /** The containers and staged files of a run that still exist. */
  leftBehind(runId: string): Promise<unknown[]>;
  /** The name of an image with Python and git, if it can have one. */
  toolchain?: string;
  /** Makes an image of busybox alone that sets OWN_IMAGE=yes and NODE_OPTIONS=--absent, and gives its name. */
  ownImage?(): Promise<string>;
}

/** A user's folder and a scripted Ollama on a backend. The test fails if one of its runs leaves anything behind. */
export async function setUp(backend: Backend, files: Record<string, string> = {}, script?: Script) {
  const [user, ollama] = [project(files), await ollamaFor(script)];
  const defaults = { ollama: [ollama.url], maxEscalations: 0, acceptUnenforced: backend.unenforced, slots: 4 };
  const given = (changes?: RunOptions) => ({ ...defaults, ...backend.options(), ...changes });
  onTestFinished(async () => {
    for (const { run_id } of user.eventsOf("run-started")) {
      await expect.poll(() => backend.leftBehind(run_id), { timeout: 10_000 }).toEqual([]);
    }
  });
  return {
    ...user,
    ollama,
    options: (changes?: RunOptions) => user.options(given(changes)),
    run: (job: JobDefinition, changes?: RunOptions) => user.run(job, given(changes)),
    trials: (trials: Trial[], changes?: RunOptions) => runTrials(trials, user.dir, user.options(given(changes))),
  };
}

/** "accepted", or the cause, of each worker's last attempt. */
export function endings({ results }: RunResult): Record<string, unknown> {
  return Object.fromEntries(
    results.map(({ worker, attempts }) => [worker, attempts.at(-1)?.cause ?? attempts.at(-1)?.outcome]),
  );
}

export function taskOf({ results }: RunResult, name: string) {
  return results.find(({ worker }) => worker === name);
}

export const sh = (script: string) => ["sh", "-c", script];

/** A line of shell that prints a frame. ATTEMPT stands for the attempt's id. */
export function say(frame: object): string {
  const quoted = JSON.stringify(frame).replaceAll("'", `'\\''`).replace("ATTEMPT", `'"$ATTEMPT_ID"'`);
  return `printf '%s\\n' '${quoted}'`;
}

export function answer(result: object = {}, attempt_id = "ATTEMPT"): string {
  return say({ type: "answer", attempt_id, text: JSON.stringify(result), cut_off: false });
}

/** A line of shell that asks the relay, and waits for its reply. */
export function request(method: string, path: string, body: object): string {
  return `${say({ type: "http", method, path, body: JSON.stringify(body) })}; read -r reply`;
}
