// What every worker's container is asked to be.
import { posix } from "node:path";
import type Docker from "dockerode";
import { ownProgram } from "../../contract/runtime.js";
import { type BoxSpec, MB, WORKER } from "../backend.js";
import { LOWEST_PORT_SYSCTL, nodeCommand, sharedMemoryKb, USER, writableFolders } from "../container.js";
import type { Engine } from "./client.js";
import { type Mount, SLICE } from "./delivery.js";
import { injectedVariables, stacksAppArmor, usesGvisor } from "./traits.js";

const SEALED_FOLDER = "ro,noexec,nosuid,nodev,size=4k,mode=755";
const CPU_PERIOD_US = 100_000;
const FORGO_PRIVILEGES = [...ownProgram("setpriv"), "--no-new-privs"];

/** Podman's own default can exceed what the machine allows. It counts across containers; PidsLimit is the real cap. */
const PODMAN_NPROC = 4096;

/**
 * Under gVisor, PidsLimit counts the threads that gVisor itself runs on, and it crashes at that limit. Its own kernel
 * serves one container, so there the user's limit on processes is the container's.
 */
const GVISOR_THREADS_PER_PROCESS = 32;

export interface Order {
  spec: BoxSpec;
  /** The configuration of `spec.image`, which may be the user's own. */
  image: Pick<Docker.ImageInspectInfo["Config"], "Env" | "Volumes">;
  labels: Record<string, string>;
  runtime: string | undefined;
  limitCpu: boolean;
}

export function hardened(engine: Engine, order: Order, mount: Mount): Docker.ContainerCreateOptions {
  const { limits, network, hostNames } = order.spec;
  const podman = engine.brand === "Podman";
  const gvisor = usesGvisor(engine, order.runtime);
  const stacks = stacksAppArmor(engine, order.runtime);
  const unsets = injectedVariables(engine).flatMap((name) => ["-u", name]);
  const nproc = gvisor ? limits.processes : podman && PODMAN_NPROC;
  const ulimits = { nofile: limits.open_files, core: 0, msgqueue: 0, ...(nproc && { nproc }) };
  // An image's volumes would be writable and unbounded, and so would the folders that Podman adds to a read-only root.
  const volumes = Object.keys(order.image.Volumes ?? {}).map((path) => posix.resolve("/", path));
  const sealed = [...volumes, ...(podman ? ["/run", "/run/secrets", "/var/tmp"] : [])].filter((path) => path !== SLICE);
  // Podman would copy what the image has there into each tmpfs.
  const empty = podman ? ",notmpcopyup" : "";
  const own = podman ? "mode=755,U" : `mode=755,uid=${USER},gid=${USER}`;
  const writable = writableFolders(limits).map(({ path, size_mb, owned }) => [
    path,
    `rw,exec,nosuid,nodev,size=${size_mb}m,${owned ? own : "mode=1777"}${empty}`,
  ]);
  return {
    Image: order.spec.image,
    Labels: order.labels,
    Entrypoint: [
      ...(unsets.length > 0 ? [...ownProgram("env"), ...unsets] : []),
      ...(stacks ? FORGO_PRIVILEGES : []),
      ...nodeCommand(limits, gvisor),
      WORKER,
    ],
    Cmd: [],
    User: `${USER}:${USER}`,
    WorkingDir: SLICE,
    Healthcheck: { Test: ["NONE"] },
    // Without StdinOnce, Docker answers the end of stdin by closing stdout.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    Tty: false,
    StopSignal: "SIGKILL",
    // It spares Docker its network set-up, a third of the start. The container still has its own loopback,
    // but an empty /etc/hosts, so the worker answers for localhost.
    NetworkDisabled: network === "none" && !podman && !hostNames,
    HostConfig: {
      ...mount,
      NetworkMode: network,
      ...(hostNames && {
        ExtraHosts: Object.entries(hostNames).map(([name, address]) => `${name}:${address}`),
        Sysctls: { [LOWEST_PORT_SYSCTL]: "0" },
      }),
      Runtime: podman ? undefined : order.runtime,
      ReadonlyRootfs: true,
      CapDrop: ["ALL"],
      SecurityOpt: stacks ? [] : ["no-new-privileges"],
      IpcMode: "private",
      ShmSize: sharedMemoryKb(limits) * 1024,
      Tmpfs: {
        ...Object.fromEntries(sealed.map((path) => [path, SEALED_FOLDER + empty])),
        ...Object.fromEntries(writable),
      },
      Memory: limits.memory_mb * MB,
      MemorySwap: limits.memory_mb * MB,
      // Unlike NanoCpus, a quota may exceed the number of cores that the engine has.
      ...(order.limitCpu && { CpuPeriod: CPU_PERIOD_US, CpuQuota: Math.round(limits.cpus * CPU_PERIOD_US) }),
      PidsLimit: limits.processes * (gvisor ? GVISOR_THREADS_PER_PROCESS : 1),
      Ulimits: Object.entries(ulimits).map(([Name, limit]) => ({ Name, Soft: limit, Hard: limit })),
      LogConfig: { Type: "none", Config: {} },
    },
  };
}
