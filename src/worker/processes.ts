// The container's processes, as /proc shows them.
import { readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";

/** Where these stand in /proc/PID/stat, counted from the field after the name. */
const FIELDS = { state: 0, parent: 1, session: 3, waitStatus: 49 };

/** Older gVisor lets no process adopt orphans. There they are known by this variable, which holds their reaper's id. */
export const MARK = "PORTHOLE_REAPER";

/** Kills all that is below `leader` or in its session. They are stopped first, so that none acts on another's death. */
export function killBelow(leader: number): void {
  const stopped = new Set<number>();
  for (let more = membersOf(leader); more.length > 0; more = membersOf(leader).filter((pid) => !stopped.has(pid))) {
    for (const pid of more) {
      signal(pid, "SIGSTOP");
      stopped.add(pid);
    }
  }
  for (const pid of stopped) signal(pid, "SIGKILL");
  signal(leader, "SIGCONT");
}

/** Every process of the container but the worker. */
export function killEverything(): void {
  signal(-1, "SIGKILL");
}

/** Undefined while it runs. One that has been reaped counts as killed. */
export function waitStatusOf(pid: number): number | undefined {
  const stat = statOf(pid);
  if (stat && stat[FIELDS.state] !== "Z") return undefined;
  return Number(stat?.[FIELDS.waitStatus] ?? constants.signals.SIGKILL);
}

function membersOf(leader: number): number[] {
  const children = new Map<number, number[]>();
  const members = new Set([leader]);
  for (const pid of readdirSync("/proc").map(Number).filter(Boolean)) {
    const stat = statOf(pid);
    if (!stat) continue;
    const parent = Number(stat[FIELDS.parent]);
    children.set(parent, [...(children.get(parent) ?? []), pid]);
    if (Number(stat[FIELDS.session]) === leader || (parent === 1 && isMarked(pid, leader))) members.add(pid);
  }
  for (const pid of members) for (const child of children.get(pid) ?? []) members.add(child);
  return [...members].slice(1);
}

function isMarked(pid: number, leader: number): boolean {
  return read(pid, "environ")?.split("\0").includes(`${MARK}=${leader}`) ?? false;
}

function statOf(pid: number): string[] | undefined {
  const text = read(pid, "stat");
  // A process chooses its own name, brackets and spaces included.
  return text?.slice(text.lastIndexOf(")") + 2).split(" ");
}

function read(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return undefined;
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  // Anywhere else than in a container of its own, this could end the user's processes.
  if (process.pid !== 1) throw new Error("the worker is not its container's first process");
  try {
    process.kill(pid, name);
  } catch {
    // It has gone.
  }
}
