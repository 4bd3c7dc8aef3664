import { accessSync, constants, readFileSync, statfsSync } from "node:fs";
import { totalmem } from "node:os";
import type { Confinement } from "../contract/frames.js";
import { ownCgroup } from "./cgroup.js";

let cgroupFolder: string | undefined;

/** Asks the kernel what is in force. An engine's word for it is not enough: some accept a limit and ignore it. */
export function inspectConfinement(): Confinement {
  const status = read("/proc/self/status");
  const scratch = statfsSync("/tmp");
  const [quota, period] = (cgroup("cpu.max") || `${cgroup("cpu/cpu.cfs_quota_us")} ${cgroup("cpu/cpu.cfs_period_us")}`)
    .split(" ")
    .map(limit);
  return {
    uid: process.getuid?.() ?? 0,
    has_capabilities: /^Cap(Eff|Prm|Bnd):\s*0*[1-9a-f]/m.test(status),
    can_gain_privileges: /^NoNewPrivs:\s*0/m.test(status),
    root_writable: !readOnly("/"),
    slice_writable: !readOnly("/slice"),
    scratch_bytes: scratch.blocks * scratch.bsize,
    interfaces: [...read("/proc/net/dev").matchAll(/^\s*([^\s:]+):/gm)].map((match) => String(match[1])),
    environment: Object.keys(process.env).sort(),
    // gVisor has no cgroup files, and shows the limit as the size of the machine.
    memory_bytes: Math.min(
      limit(cgroup("memory.max") || cgroup("memory/memory.limit_in_bytes")) ?? Infinity,
      totalmem(),
    ),
    cpus: quota && period ? quota / period : null,
    processes: limit(cgroup("pids.max") || cgroup("pids/pids.max")) ?? userProcessLimit(),
  };
}

/** How many processes the kernel has killed in this container for lack of memory. */
export function memoryKills(): number {
  return Number(/^oom_kill (\d+)/m.exec(cgroup("memory.events") || cgroup("memory/memory.oom_control"))?.[1] ?? 0);
}

/** How many processes and threads the kernel has refused to start in this container. */
export function refusedForks(): number {
  return Number(/^max (\d+)/m.exec(cgroup("pids.events") || cgroup("pids/pids.events"))?.[1] ?? 0);
}

/** The limit that gVisor enforces. It has no file for it, and a report is Node's only other way to ask. */
function userProcessLimit(): number | null {
  const report = process.report.getReport() as { userLimits?: { max_user_processes?: { hard: unknown } } };
  return limit(String(report.userLimits?.max_user_processes?.hard));
}

function readOnly(mountPoint: string): boolean {
  const mounts = read("/proc/self/mounts").split("\n");
  const options = mounts.map((line) => line.split(" ")).findLast((fields) => fields[1] === mountPoint)?.[3];
  return options === undefined ? !writable(mountPoint) : options.split(",").includes("ro");
}

function writable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function limit(text: string): number | null {
  return Number(text) > 0 ? Number(text) : null;
}

function cgroup(file: string): string {
  cgroupFolder ??= ownCgroup("/sys/fs/cgroup", process.pid);
  return read(`${cgroupFolder}/${file}`).trim();
}

function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
