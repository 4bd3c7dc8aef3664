import { type Box, type BoxSpec, type Gap, type Guard, type Limits, MB } from "../backend/backend.js";
import { type Budget, type Contract, hasTool, runsForeignCode } from "../contract/contract.js";
import { PortholeError } from "../contract/errors.js";
import type { Confinement } from "../contract/frames.js";
import { hasCredentials } from "../models/address.js";
import type { Settings } from "../options/settings.js";
import type { SandboxPlan } from "./sandbox.js";
import type { RunScope } from "./scope.js";

/** What images and engines set by themselves. Anything else has come from the host. */
const EXPECTED_VARIABLES =
  /^(PATH|HOME|HOSTNAME|TERM|LANG|LC_ALL|TMPDIR|container|(NODE|YARN)_VERSION|KUBERNETES_(SERVICE|PORT)\w*)$/;

/** Tunnel devices that the kernel puts in every network namespace once their module is loaded. They lead nowhere. */
const INERT_INTERFACES = /^(lo|(tunl|sit|gre|gretap|erspan|ip_vti|ip6_vti|ip6tnl|ip6gre)0)$/;

/** `bytes` is the size of the tree, for a workspace. */
export async function boxSpecFor(
  scope: RunScope,
  { contract, network, isLasting }: Pick<SandboxPlan, "contract" | "network" | "isLasting">,
  bytes?: number,
): Promise<BoxSpec> {
  const limits = limitsFor(contract.budget, bytes);
  return { image: await scope.image(contract.image), network, limits, ...(isLasting && { removesItself: true }) };
}

/** `wanted` stands in for the operator's choice. */
export async function networkFor(
  scope: RunScope,
  contract: Contract,
  wanted: Settings["network"] = scope.settings.network,
): Promise<BoxSpec["network"]> {
  // A parent that called the model itself would hold on to its endpoint while it waited for its children.
  if (contract.sealed || hasTool(contract, "delegate")) return "none";
  // A server's key or password stays on the host.
  if (contract.kind === "model" && scope.settings.servers.some(hasCredentials)) return "none";
  if (wanted !== "auto") return wanted === "host" ? "host" : "none";
  if (runsForeignCode(contract) || !(await scope.backend()).sharesHostNetwork) return "none";
  return (await scope.endpoints()).usesTls ? "none" : "host";
}

/** A workspace lies in memory, so its tree comes on top of what the worker may use. */
function limitsFor({ memory_mb, scratch_mb, cpus, processes }: Budget, treeBytes?: number): Limits {
  if (treeBytes === undefined) return { memory_mb, scratch_mb, cpus, processes, open_files: 1024 };
  const treeMb = Math.floor(treeBytes / MB);
  const workspace_mb = scratch_mb + treeMb;
  return { memory_mb: memory_mb + treeMb, scratch_mb, workspace_mb, cpus, processes, open_files: 4096 };
}

/** A container that has started, and has run nothing but the worker. */
export interface Candidate {
  box: Pick<Box, "gaps" | "tested" | "settings">;
  confinement: Confinement;
}

export async function admitOrWarn(
  scope: RunScope,
  contract: Contract,
  spec: BoxSpec,
  candidate: Candidate,
): Promise<void> {
  const policy = { engine: (await scope.backend()).name, accepted: scope.settings.acceptUnenforced };
  for (const warning of admit(contract, spec, candidate, policy)) scope.warn(warning);
}

/**
 * Fails closed: a worker that runs foreign code starts only if every guard holds, or its risk is accepted.
 * Gives what the operator is to be warned of.
 */
export function admit(
  contract: Contract,
  spec: BoxSpec,
  candidate: Candidate,
  { engine, accepted }: { engine: string; accepted: readonly Guard[] },
): string[] {
  const { box } = candidate;
  const inside = gapsInside(spec, candidate, contract).filter(({ guard }) => !box.tested?.includes(guard));
  const seen = [...box.gaps, ...inside];
  const gaps = seen.filter((gap, index) => seen.findIndex(({ guard }) => guard === gap.guard) === index);
  const refused = runsForeignCode(contract) ? gaps.filter(({ guard }) => !accepted.includes(guard)) : [];
  if (refused.length > 0) {
    throw new PortholeError(
      "isolation",
      `The worker "${contract.worker}" runs commands, and ${engine} does not enforce ${refused.map(describe).join(", ")}.`,
      `Run it where that is enforced, or accept the risk with --accept-unenforced ${gaps.map(({ guard }) => guard).join(",")}.`,
    );
  }
  const warnings = gaps.map((gap) => `${engine} does not enforce ${describe(gap)}.`);
  if (spec.network === "host" && runsForeignCode(contract)) {
    warnings.push(
      `--network host: the worker "${contract.worker}" runs commands, and can reach every service on this machine and its network, Ollama's admin routes included.`,
    );
  }
  return warnings;
}

function describe({ guard, cause }: Gap): string {
  return `the ${guard} limit (${cause})`;
}

function gapsInside({ limits, network }: BoxSpec, { box, confinement: inside }: Candidate, contract: Contract): Gap[] {
  const exceeds = (actual: number | null, limit: number) => actual === null || actual > limit * 1.01;
  // An image of the user's own may set what it likes, but never has a reason to hold a proxy's address.
  const strays = inside.environment.filter((name) =>
    contract.image ? /_proxy$/i.test(name) : !EXPECTED_VARIABLES.test(name),
  );
  const interfaces = inside.interfaces.filter((name) => !INERT_INTERFACES.test(name));
  const lacksMemoryLimit = exceeds(inside.memory_bytes, limits.memory_mb * MB);
  // gVisor hides the cgroup that it runs in. If that cgroup's memory limit shows, the backend's word on its quota stands.
  const quotaIsHidden = box.settings.gvisor === true && !lacksMemoryLimit;
  const findings: [Guard, boolean, string][] = [
    ["memory", lacksMemoryLimit, `no limit of ${limits.memory_mb} MB is in force`],
    ["cpu", !quotaIsHidden && exceeds(inside.cpus, limits.cpus), "no CPU quota is in force"],
    ["processes", exceeds(inside.processes, limits.processes), `no limit of ${limits.processes} is in force`],
    ["open-files", exceeds(inside.open_files, limits.open_files), `no limit of ${limits.open_files} is in force`],
    ["network", network === "none" && interfaces.length > 0, `the container has ${interfaces.join(", ")}`],
    ["filesystem", inside.root_writable || inside.slice_writable, "the root or /slice is writable"],
    ["filesystem", exceeds(inside.scratch_bytes, limits.scratch_mb * MB), "the scratch directory has no size limit"],
    ["filesystem", inside.can_dump_core, "a crash can leave a core dump"],
    ["privileges", inside.uid === 0, "the worker runs as root"],
    ["privileges", inside.has_capabilities || inside.can_gain_privileges, "the worker has, or can gain, capabilities"],
    ["environment", strays.length > 0, `the container was given ${strays.join(", ")}`],
  ];
  return findings.filter(([, found]) => found).map(([guard, , cause]) => ({ guard, cause }));
}
