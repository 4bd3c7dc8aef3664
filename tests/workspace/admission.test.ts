import { expect, test } from "vitest";
import type { BoxSpec, Guard } from "../../src/backend/backend.js";
import type { Contract } from "../../src/contract/contract.js";
import type { Confinement } from "../../src/contract/frames.js";
import { admit } from "../../src/workspace/admission.js";

const MB = 2 ** 20;

const spec: BoxSpec = {
  image: "worker",
  network: "none",
  limits: { memory_mb: 256, cpus: 1, processes: 128, open_files: 1024, scratch_mb: 64 },
};

const sound: Confinement = {
  ...{ uid: 65532, has_capabilities: false, can_gain_privileges: false, root_writable: false, slice_writable: false },
  ...{
    scratch_bytes: 64 * MB,
    memory_bytes: 256 * MB,
    cpus: 1,
    processes: 128,
    open_files: 1024,
    can_dump_core: false,
  },
  ...{ interfaces: ["lo", "tunl0"], environment: ["HOME", "PATH"] },
};

/** Gives the warnings, for an engine that claims to have applied everything. */
function admitted(
  inside: Partial<Confinement>,
  terms: Partial<Contract>,
  acceptUnenforced: Guard[] = [],
  settings = {},
) {
  const contract = { worker: "w", kind: "command" in terms ? "command" : "model", tools: [], ...terms } as Contract;
  const candidate = { box: { gaps: [], settings }, confinement: { ...sound, ...inside } };
  return admit(contract, spec, candidate, { engine: "Engine", accepted: acceptUnenforced });
}

const refusal = (guards: string) =>
  expect.objectContaining({ code: "isolation", remedy: expect.stringContaining(`--accept-unenforced ${guards}.`) });

test("a sound container is admitted without a word", () => {
  expect(admitted({}, { tools: ["shell"] })).toEqual([]);
});

test.for<[Guard, Partial<Confinement>]>([
  ["memory", { memory_bytes: 512 * MB }],
  ["cpu", { cpus: null }],
  ["processes", { processes: 4096 }],
  ["open-files", { open_files: 524_288 }],
  ["filesystem", { can_dump_core: true }],
  ["network", { interfaces: ["lo", "eth0"] }],
  ["filesystem", { root_writable: true }],
  ["filesystem", { slice_writable: true }],
  ["filesystem", { scratch_bytes: 1024 * MB }],
  ["privileges", { uid: 0 }],
  ["privileges", { has_capabilities: true }],
  ["privileges", { can_gain_privileges: true }],
  ["environment", { environment: ["PATH", "https_proxy"] }],
])("a gap in %s that shows only from inside (%j) refuses foreign code, and warns for the rest", ([guard, inside]) => {
  for (const terms of [{ tools: ["shell" as const] }, { command: ["true"] }, { image: "own" }]) {
    expect(() => admitted(inside, terms)).toThrow(refusal(guard));
    expect(() => admitted(inside, terms, [guard === "cpu" ? "memory" : "cpu"])).toThrow(refusal(guard));
    expect(admitted(inside, terms, [guard])).toEqual([expect.stringContaining(`the ${guard} limit`)]);
  }
  expect(admitted(inside, { tools: ["read"] })).toEqual([expect.stringContaining(`the ${guard} limit`)]);
});

test("gVisor's CPU quota is taken on the engine's word only while its memory limit shows", () => {
  const under = (inside: Partial<Confinement>) => admitted(inside, { command: ["true"] }, [], { gvisor: true });
  expect(under({ cpus: null })).toEqual([]);
  expect(() => under({ cpus: null, memory_bytes: 8192 * MB })).toThrow(refusal("memory,cpu"));
});
