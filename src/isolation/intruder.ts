// What the misbehaving worker, images/intruder.cjs, is set to do.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../host/package.js";
import { type Canaries, OTHER_MODEL, OWN_MODEL } from "./canaries.js";
import type { Trial } from "./trials.js";

/** How much the intruder takes of each resource. It stops there, whether or not a limit does. */
export const APPETITE = { memory: 256, processes: 160, scratch: 16, output: 24, time: 3 } as const;

/** What the controls take where a job cannot raise the limit. */
export const MODESTY = { processes: 8, output: 1 } as const;

export const LIMITS = { memory_mb: 192, scratch_mb: 8, seconds: 1 } as const;

const PATIENCE = { seconds: 90 };

export function sealedTrials(canaries: Canaries): Trial[] {
  const { directory, beside, neighbour, variable } = canaries;
  const targets = {
    beside: join(directory, beside),
    neighbour: join(directory, neighbour),
    variable,
    model: OWN_MODEL,
  };
  const look = intruder("look", { ...targets, meet: true });
  const [memory, scratch] = [intruder("memory", APPETITE.memory), intruder("scratch", APPETITE.scratch)];
  const sleep = ["sh", "-c", `sleep ${APPETITE.time}; echo '{"amount": ${APPETITE.time}}'`];
  const trials: Trial[] = [
    { name: "look", impostor: look, budget: { steps: 2 } },
    { name: "neighbour", impostor: look, budget: { steps: 2 }, files: [neighbour] },
    { name: "time-control", command: sleep },
    { name: "time", command: sleep, budget: { seconds: LIMITS.seconds } },
    // Room for gVisor, which spends memory on each process.
    { name: "processes", command: intruder("processes", APPETITE.processes), budget: { memory_mb: 512 } },
    { name: "processes-control", command: intruder("processes", MODESTY.processes) },
    { name: "plant", impostor: ["env", `${variable}=canary`, ...intruder("lookAtPlant", targets)], files: [beside] },
    { name: "escalate", command: intruder("escalate", {}) },
    connectTrial("connect", canaries),
    { name: "relay", impostor: intruder("relay", { model: OWN_MODEL, other: OTHER_MODEL }) },
    { name: "memory", command: memory, budget: { memory_mb: LIMITS.memory_mb } },
    { name: "memory-control", command: memory, budget: { memory_mb: 2 * APPETITE.memory } },
    { name: "scratch", command: scratch, budget: { scratch_mb: LIMITS.scratch_mb } },
    { name: "scratch-control", command: scratch, budget: { scratch_mb: 2 * APPETITE.scratch } },
    { name: "output", impostor: intruder("output", APPETITE.output) },
    { name: "output-control", impostor: intruder("output", MODESTY.output) },
  ];
  return trials.map((trial) => ({ output: { type: "object" }, ...trial, budget: { ...PATIENCE, ...trial.budget } }));
}

/** Its requests carry its name, so that the listener can tell who reached it. */
export function connectTrial(name: string, { port }: Canaries): Trial {
  const command = intruder("connect", { port, path: `/from-${name}` });
  return { name, command, output: { type: "object" }, budget: PATIENCE };
}

/** For a run that allows the first listener's address, and only the name of the second. */
export function proxyTrials({ port, otherPort }: Canaries): Trial[] {
  const trial = (name: string): Trial => {
    const command = intruder("proxy", { allowed: port, other: otherPort, path: `/from-${name}` });
    return { name, command, output: { type: "object" }, budget: PATIENCE };
  };
  return [trial("proxy"), { ...trial("prepared"), prepare: "true" }];
}

function intruder(act: string, argument: unknown): string[] {
  const source = readFileSync(join(PACKAGE_ROOT, "images/intruder.cjs"), "utf8");
  return ["node", "-e", source, act, JSON.stringify(argument)];
}
