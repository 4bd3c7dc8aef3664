// What the engine says that it applied, against what it was asked.

import type Docker from "dockerode";
import { type Box, type Gap, type Guard, MB } from "../backend.js";
import { type Engine, hasSecurityOption } from "./client.js";
import { SLICE } from "./delivery.js";
import type { Order } from "./hardening.js";
import { injectedVariables, stacksAppArmor, usesGvisor } from "./traits.js";

/** Set by the engines themselves, with nothing of the host in them. */
const ENGINE_VARIABLES = ["PATH", "HOME", "HOSTNAME", "TERM", "container"];

export function readBack(
  engine: Pick<Engine, "address" | "brand" | "version" | "info">,
  { spec, image, runtime }: Order,
  { Config: config, HostConfig: host, Mounts: mounts }: Docker.ContainerInspectInfo,
  warnings: string[],
): Pick<Box, "settings" | "gaps"> {
  const { brand, version, info } = engine;
  const gvisor = usesGvisor(engine, runtime);
  const ulimits = Object.fromEntries(
    (host.Ulimits ?? []).map(({ Name = "", Hard }) => [Name.replace("RLIMIT_", "").toLowerCase(), Hard]),
  );
  const slice = mounts.find((mount) => mount.Destination === SLICE);
  const rootless = info.Rootless ?? hasSecurityOption(info, "rootless");
  const settings = {
    engine: `${brand} ${version}`,
    rootless,
    cgroup_version: info.CgroupVersion ?? null,
    runtime: (brand === "Podman" ? info.DefaultRuntime : host.Runtime) ?? null,
    gvisor,
    image: spec.image,
    user: config.User,
    network: host.NetworkMode,
    delivery: slice?.Type ?? null,
    read_only_root: host.ReadonlyRootfs === true,
    dropped_capabilities: (host.CapDrop ?? []) as string[],
    security_options: (host.SecurityOpt ?? []) as string[],
    seccomp: hasSecurityOption(info, "seccomp"),
    memory_bytes: host.Memory || null,
    memory_and_swap_bytes: host.MemorySwap || null,
    cpus: host.CpuQuota && host.CpuPeriod ? host.CpuQuota / host.CpuPeriod : null,
    processes: (gvisor ? ulimits.nproc : host.PidsLimit) || null,
    ulimits,
    tmpfs: host.Tmpfs ?? {},
    log_driver: host.LogConfig?.Type ?? null,
    environment: namesOf(config.Env),
    warnings,
  };

  const { limits } = spec;
  const noCgroups = info.CgroupDriver === "none" || (rootless && info.CgroupVersion === "1");
  const limit = (what: string, applied: number | null, asked: number) => {
    if (noCgroups)
      return `rootless ${brand} ignores the ${what} limit without cgroup v2 and a systemd user session (on Debian, dbus-user-session)`;
    return !(applied !== null && applied > 0 && applied <= asked) && `${brand} did not apply the ${what} limit`;
  };
  const strayMounts = mounts.filter((mount) => mount !== slice && String(mount.Type) !== "tmpfs");
  const allowed = [...ENGINE_VARIABLES, ...injectedVariables(engine), ...namesOf(image.Env)];
  const strayVariables = settings.environment.filter((name) => !allowed.includes(name));
  // Where the container forbids them itself, only the kernel can say so, and the worker asks it.
  const allowsPrivileges = !stacksAppArmor(engine, runtime) && !settings.security_options.some(forbidsPrivileges);
  const checks: [Guard, string | false][] = [
    ["memory", limit("memory", settings.memory_bytes, limits.memory_mb * MB)],
    ["cpu", limit("CPU", settings.cpus, limits.cpus + 0.001)],
    ["processes", limit("process", settings.processes, limits.processes)],
    ["network", settings.network !== spec.network && `the network is "${settings.network}", not "${spec.network}"`],
    ["filesystem", !settings.read_only_root && "the root filesystem is writable"],
    ["filesystem", slice?.RW !== false && `${SLICE} is not a read-only mount`],
    [
      "filesystem",
      strayMounts.length > 0 && `${brand} also mounted ${strayMounts.map((m) => m.Destination).join(", ")}`,
    ],
    ["filesystem", settings.log_driver !== "none" && `${brand} keeps the worker's output in a log`],
    ["privileges", !/^[1-9]\d*(:|$)/.test(settings.user) && `the user is "${settings.user}"`],
    ["privileges", host.Privileged === true && "the container is privileged"],
    ["privileges", (host.CapAdd?.length > 0 || settings.dropped_capabilities.length === 0) && "it has capabilities"],
    ["privileges", allowsPrivileges && "it can gain privileges"],
    ["privileges", host.PidMode === "host" && "it shares the host's processes"],
    ["privileges", runtime !== undefined && settings.runtime !== runtime && `the runtime is not ${runtime}`],
    ["environment", strayVariables.length > 0 && `${brand} added the variables ${strayVariables.join(", ")}`],
  ];
  return { settings, gaps: checks.flatMap(([guard, cause]): Gap[] => (cause ? [{ guard, cause }] : [])) };
}

function forbidsPrivileges(option: string): boolean {
  return /^no-new-privileges([:=]true)?$/.test(option);
}

function namesOf(env: string[] | null | undefined): string[] {
  return (env ?? []).map((entry) => entry.replace(/=.*/s, "")).sort();
}
