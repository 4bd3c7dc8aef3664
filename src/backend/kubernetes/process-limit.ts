// A Pod cannot ask for a limit on processes. The kubelet has one for all its Pods, and no API shows it, so it is tried.
import { type Gap, StartError } from "../backend.js";
import type { Launcher } from "./launcher.js";
import type { PodImage } from "./manifests.js";
import { askOnce } from "./probe.js";

const LOWEST_ON_GKE = 1024;

/** No child is reaped until this returns, so each one counts, although it exits at once. */
const IS_LIMITED = `
  function answer(count) {
    for (let started = 0; started < count; started++) {
      const child = require("child_process").spawn(process.execPath, ["--version"], { stdio: "ignore" });
      if (!child.pid) return new Promise((resolve) => child.on("error", ({ code }) => resolve(code === "EAGAIN")));
    }
    return false;
  }`;

/** The limit to insist on: the one that is wanted, unless a cluster of this version cannot be given it. */
export function attainableLimit(wanted: number, version: string): number {
  return /-gke\./.test(version) ? Math.max(wanted, LOWEST_ON_GKE) : wanted;
}

/** A limit that cannot be tested counts as a gap. */
export async function testProcessLimit(launcher: Launcher, image: PodImage, processes: number): Promise<Gap[]> {
  try {
    const { answer } = await askOnce(launcher, image, IS_LIMITED, processes);
    if (answer === true) return [];
    return [{ guard: "processes", cause: `the kubelet has no podPidsLimit of ${processes} or less` }];
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    return [{ guard: "processes", cause: `it could not be tested: ${error.kind}, ${error.message}` }];
  }
}
