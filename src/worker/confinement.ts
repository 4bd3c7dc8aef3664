import { accessSync, constants, readFileSync, statfsSync } from "node:fs";
import { totalmem } from "node:os";
import type { Confinement } from "../contract/frames.js";
import { ownCgroup } from "./cgroup.js";

let cgroupFolder: string | undefined;

/** Asks the kernel what is in force. An engine's word for it is not enough: some accept a limit and ignore it. */
export function inspectConfinement(): Confinement {
  const status = read("/proc/self/status");
  const scratch = statfsSync("/tmp");
  const ulimits = hardUlimits();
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
    // gVisor enforces the user's limit instead.
    processes: limit(cgroup("pids.max") || cgroup("pids/pids.max")) ?? limit(ulimits.processes),
    open_files: limit(ulimits.open_files),
    can_dump_core: ulimits.core !== "0",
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

/** gVisor has no file for these, and a report, which is slow, is Node's only other way to ask. */
function hardUlimits(): Record<"processes" | "open_files" | "core", string> {
  const table = read("/proc/self/limits");
  if (table) {
    const hard = (name: string) => new RegExp(`^Max ${name} +\\S+ +(\\S+)`, "m").exec(table)?.[1] ?? "";
    return { processes: hard("processes"), open_files: hard("open files"), core: hard("core file size") };
  }
  const { userLimits } = process.report.getReport() as { userLimits: Record<string, { hard: unknown }> };
  const hard = (name: string) => String(userLimits[name]?.hard);
  return { processes: hard("max_user_processes"), open_files: hard("open_files"), core: hard("core_file_size_blocks") };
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
