// Names the process that made a container or a folder, so that a later run can tell whether it still lives.
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { systemCode } from "../contract/errors.js";
import { sha256 } from "../contract/protocol.js";

export const RUN_LABEL = "porthole.run";
export const OWNER_LABEL = "porthole.owner";

/** Machine, boot, PID namespace, PID and start time. It serves as a label's value and in a file's name. */
export function ownerId(): string {
  const machine = `${hostname()} ${read("/etc/machine-id")}`;
  const places = [machine, read("/proc/sys/kernel/random/boot_id"), read("/proc/self/ns/pid", readlinkSync)];
  return [...places.map((place) => sha256(place).slice(0, 12)), process.pid, stat(process.pid).started].join("-");
}

/** "unknown" is for an owner whose processes cannot be seen from here. */
export function fateOf(owner: string, self: string): "alive" | "dead" | "unknown" {
  const [, machine, boot, namespace, pid, started] = /^(\w+)-(\w+)-(\w+)-([1-9]\d*)-(\d+)$/.exec(owner) ?? [];
  const [ownMachine, ownBoot, ownNamespace] = self.split("-");
  if (machine !== ownMachine) return "unknown";
  if (boot !== ownBoot) return "dead";
  if (namespace !== ownNamespace) return "unknown";
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    if (systemCode(error) === "ESRCH") return "dead";
  }
  const now = stat(Number(pid));
  return now.state === "Z" || (now.state !== undefined && now.started !== started) ? "dead" : "alive";
}

/** Where there is no /proc, a reused PID passes for its first owner, which only puts off the sweep. */
function stat(pid: number): { state?: string; started: string } {
  const fields = /.*\) (.*)/s.exec(read(`/proc/${pid}/stat`))?.[1]?.split(" ") ?? [];
  return { state: fields[0], started: fields[19] ?? "0" };
}

function read(path: string, reader: (path: string, encoding: "utf8") => string = readFileSync): string {
  try {
    return reader(path, "utf8");
  } catch {
    return "";
  }
}
