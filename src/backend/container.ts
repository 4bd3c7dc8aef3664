// What a worker's container is like on every backend: its user, its first process and its writable folders.

import { HOME, WORKSPACE } from "../contract/protocol.js";
import { ownProgram } from "../contract/runtime.js";
import type { Limits } from "./backend.js";

export const USER = 65_532;

/** Podman mounts something here whatever the image has, so a service gets folders of its own in their place. */
export const SERVICE_MOUNTS: readonly string[] = ["/run", "/var/tmp"];

/** With this at 0, a process with no capability may listen on any port of its own loopback. */
export const LOWEST_PORT_SYSCTL = "net.ipv4.ip_unprivileged_port_start";

/** The worker's user may run this copy of the loader but not read it, which keeps other processes out of the worker. */
const SEALED_LOADER = "/porthole/lib/ld-sealed.so";

/**
 * What starts Node as the container's first process. It lowers its own ulimits on the way, since Kubernetes has no
 * setting for them, and rootless Podman before 5.5 drops them.
 */
export function nodeCommand({ open_files }: Pick<Limits, "open_files">, gvisor: boolean): string[] {
  // gVisor has no limit on message queues, and cannot start a program that it may not read.
  const ulimits = [`--nofile=${open_files}`, "--core=0", ...(gvisor ? [] : ["--msgqueue=0"])];
  const node = gvisor ? ownProgram("node") : ownProgram("node", SEALED_LOADER);
  // An image's openssl.cnf can name a library for Node to load.
  return [...ownProgram("prlimit"), ...ulimits, ...node, "--openssl-config=/dev/null"];
}

interface MemoryFolder {
  name: string;
  path: string;
  size_mb: number;
  /** Whether it is the worker's own, rather than open to all as /tmp is. */
  owned: boolean;
}

/** The folders, other than /dev/shm, that a worker may write to. They are held in memory, and programs in them can run. */
export function writableFolders({
  scratch_mb,
  workspace_mb,
  service_mb,
}: Pick<Limits, "scratch_mb" | "workspace_mb" | "service_mb">): MemoryFolder[] {
  const scratch = { name: "scratch", path: "/tmp", size_mb: scratch_mb, owned: false };
  if (service_mb !== undefined) {
    const folder = (path: string) => ({
      name: `service${path.replaceAll("/", "-")}`,
      path,
      size_mb: service_mb,
      owned: true,
    });
    return [scratch, ...SERVICE_MOUNTS.map(folder)];
  }
  if (workspace_mb === undefined) return [scratch];
  return [
    scratch,
    { name: "workspace", path: WORKSPACE, size_mb: workspace_mb, owned: true },
    { name: "home", path: HOME, size_mb: scratch_mb, owned: true },
  ];
}

/** As much as /tmp for a test suite or a database, and elsewhere enough for the semaphores of Python's multiprocessing. */
export function sharedMemoryKb(limits: Pick<Limits, "scratch_mb" | "workspace_mb" | "service_mb">): number {
  return (limits.workspace_mb ?? limits.service_mb) === undefined ? 256 : limits.scratch_mb * 1024;
}
