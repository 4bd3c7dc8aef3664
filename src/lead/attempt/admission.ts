import { type Contract, runsForeignCode } from "../../contract/contract.js";
import { PortholeError } from "../../contract/errors.js";
import type { BoxSpec, Gap, Guard } from "../../sandbox/sandbox.js";
import { MB } from "../../sandbox/sandbox.js";
import type { Run } from "../context.js";
import type { Channel } from "./channel.js";

/** What images and engines set by themselves. Anything else has come from the host. */
const EXPECTED_VARIABLES =
  /^(PATH|HOME|HOSTNAME|TERM|LANG|LC_ALL|TMPDIR|container|(NODE|YARN)_VERSION|KUBERNETES_(SERVICE|PORT)\w*)$/;

/** Tunnel devices that the kernel puts in every network namespace once their module is loaded. They lead nowhere. */
const INERT_INTERFACES = /^(lo|(tunl|sit|gre|gretap|erspan|ip_vti|ip6_vti|ip6tnl|ip6gre)0)$/;

export async function boxSpecFor(run: Run, contract: Contract): Promise<BoxSpec> {
  const { memory_mb, scratch_mb } = contract.budget;
  return {
    image: await run.pool.image(contract.image),
    network: (await usesHostNetwork(run, contract)) ? "host" : "none",
    limits: { memory_mb, scratch_mb, cpus: 1, processes: 128, open_files: 1024 },
  };
}

async function usesHostNetwork(run: Run, contract: Contract): Promise<boolean> {
  // A parent that called Ollama itself would hold on to its endpoint while it waited for its children.
  if (contract.sealed || contract.tools.includes("delegate")) return false;
  if (run.settings.network !== "auto") return run.settings.network === "host";
  if (runsForeignCode(contract) || !run.pool.sandbox.sharesHostNetwork) return false;
  // A container has none of the host's certificates.
  return (await run.endpoints()).urls.every((url) => url.startsWith("http:"));
}

/** Fails closed: a worker that runs foreign code gets its slice only if every guard holds, or its risk is accepted. */
export function admit(run: Run, contract: Contract, spec: BoxSpec, channel: Channel): void {
  const { box } = channel;
  const inside = gapsInside(spec, channel, contract).filter(({ guard }) => !box.tested?.includes(guard));
  const seen = [...box.gaps, ...inside];
  const gaps = seen.filter((gap, index) => seen.findIndex(({ guard }) => guard === gap.guard) === index);
  const refused = runsForeignCode(contract)
    ? gaps.filter(({ guard }) => !run.settings.acceptUnenforced.includes(guard))
    : [];
  const engine = run.pool.sandbox.name;
  if (refused.length > 0) {
    throw new PortholeError(
      "isolation",
      `The worker "${contract.worker}" runs commands, and ${engine} does not enforce ${refused.map(describe).join(", ")}.`,
      `Run it where that is enforced, or accept the risk with --accept-unenforced ${gaps.map(({ guard }) => guard).join(",")}.`,
    );
  }
  for (const gap of gaps) run.warn(`${engine} does not enforce ${describe(gap)}.`);
  if (spec.network === "host" && runsForeignCode(contract)) {
    run.warn(
      `--network host: the worker "${contract.worker}" runs commands, and can reach every service on this machine and its network, Ollama's admin routes included.`,
    );
  }
}

function describe({ guard, cause }: Gap): string {
  return `the ${guard} limit (${cause})`;
}

function gapsInside({ limits, network }: BoxSpec, { box, confinement: inside }: Channel, contract: Contract): Gap[] {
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
    ["network", network === "none" && interfaces.length > 0, `the container has ${interfaces.join(", ")}`],
    ["filesystem", inside.root_writable || inside.slice_writable, "the root or /slice is writable"],
    ["filesystem", exceeds(inside.scratch_bytes, limits.scratch_mb * MB), "the scratch directory has no size limit"],
    ["privileges", inside.uid === 0, "the worker runs as root"],
    ["privileges", inside.has_capabilities || inside.can_gain_privileges, "the worker has, or can gain, capabilities"],
    ["environment", strays.length > 0, `the container was given ${strays.join(", ")}`],
  ];
  return findings.filter(([, found]) => found).map(([guard, , cause]) => ({ guard, cause }));
}
