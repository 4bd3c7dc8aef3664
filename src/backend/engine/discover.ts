import { statSync } from "node:fs";
import { PortholeError, systemCode } from "../../contract/errors.js";
import { clip, printable } from "../../contract/text.js";
import { findProgram } from "../../host/programs.js";
import type { BackendOptions } from "../backend.js";
import { absence, howToGetAccess, type Miss } from "./absence.js";
import { socketPath } from "./address.js";
import { type Candidate, type Host, namedEngine, ownPodmanUrl, usualPlaces } from "./candidates.js";
import { connectTo, type Engine, reasonOf } from "./client.js";
import { startPodmanService } from "./podman-service.js";

type Wishes = Pick<BackendOptions, "runtime" | "signal">;

/** How long a guess may take to answer, and how long an engine that was named or is far away may. */
const GUESS_MS = 3000;
const NAMED_MS = 10_000;

const REASONS: Record<string, [reason: string, kind: Miss["kind"]]> = {
  ENOENT: ["no such socket", "empty"],
  ENOTDIR: ["no such socket", "empty"],
  ECONNREFUSED: ["nothing is listening", "empty"],
  EACCES: ["permission denied", "forbidden"],
  EPERM: ["permission denied", "forbidden"],
  ABORT_ERR: ["no answer in time", "faulty"],
};

/** Finds the first engine that answers. */
export async function discover(host: Host, wishes: Wishes = {}): Promise<Engine> {
  const podman = host.platform === "linux" ? findProgram("podman", host.env.PATH) : undefined;
  const named = namedEngine(host);
  const misses: Miss[] = [];
  for await (const candidate of named ? [named] : usualPlaces(host)) {
    const found = await attempt(candidate, host, named || !socketPath(candidate) ? NAMED_MS : GUESS_MS, wishes);
    if ("docker" in found) return found;
    // podman-docker names this socket in every shell, whether or not it is on. The private service is the same engine.
    const isPodmanAtRest = podman && found.kind === "empty" && candidate.url === ownPodmanUrl(host);
    if (named && !isPodmanAtRest) throw refusal(found);
    misses.push(found);
  }

  const own = podman ? await privatePodman(podman, host, wishes) : undefined;
  if (own && "docker" in own) return own;
  throw absence(host, own ? [...misses, { ...own, kind: "empty" }] : misses, own !== undefined);
}

function refusal({ candidate, kind, text }: Miss): PortholeError {
  const remedy =
    kind === "forbidden"
      ? howToGetAccess(candidate)
      : "Start that engine or correct the address. With none named, porthole looks in the usual places.";
  return new PortholeError("engine", `Cannot use the container engine at ${text}.`, remedy);
}

async function privatePodman(podman: string, host: Host, wishes: Wishes): Promise<Engine | Miss> {
  const source = "a private Podman service";
  const service = await startPodmanService(podman, host, wishes.runtime).catch((error) =>
    missOf({ source, url: "" }, error),
  );
  if ("kind" in service) return service;
  try {
    const found = await attempt({ source, url: service.url }, host, NAMED_MS, wishes);
    if ("docker" in found) return { ...found, close: () => found.close().then(service.stop) };
    await service.stop();
    return found;
  } catch (interruption) {
    await service.stop();
    throw interruption;
  }
}

async function attempt(candidate: Candidate, host: Host, limitMs: number, { signal }: Wishes): Promise<Engine | Miss> {
  // Not AbortSignal.timeout: held only by `any`, it can be collected before it fires.
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), limitMs);
  try {
    return await reach(candidate, host, AbortSignal.any([late.signal, ...(signal ? [signal] : [])]));
  } catch (error) {
    signal?.throwIfAborted();
    return missOf(candidate, error);
  } finally {
    clearTimeout(timer);
  }
}

async function reach(candidate: Candidate, { env, platform }: Host, signal: AbortSignal): Promise<Engine> {
  const path = socketPath(candidate);
  // Spares loading the client where there is plainly nothing.
  if (path && platform !== "win32") statSync(path);
  const engine = await connectTo(candidate, env, signal);
  if (engine.info.OSType !== "windows") return engine;
  await engine.close();
  throw new Error("it runs Windows containers, and must be switched to Linux containers");
}

function missOf(candidate: Candidate, error: unknown): Miss {
  const [reason, kind] = REASONS[systemCode(error) ?? ""] ?? [clip(printable(reasonOf(error)), 300), "faulty"];
  const url = candidate.url.replace(/(\/\/[^/:@]*):[^/]*@/, "$1@");
  const place = url ? `${candidate.source} (${url})` : candidate.source;
  if (kind === "forbidden" && candidate.rootOnly)
    return { candidate, kind: "empty", text: `${place}: only root may look there` };
  // A far engine that a context names is the operator's choice, also while it is down.
  return { candidate, kind: url && !socketPath(candidate) ? "faulty" : kind, text: `${place}: ${reason}` };
}
