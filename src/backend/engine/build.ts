// Builds and pulls. Both answer 200 and then report failure inside their stream of events.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pack } from "tar-fs";
import { architectureOf, type Engine, reasonOf } from "./client.js";

/** A pull that says nothing for this long is taken to have no way to its registry. */
const SILENCE_MS = 60_000;
/** Once the registry has answered. Podman says nothing while it unpacks. */
const UNPACKING_MS = 20 * 60_000;

const NO_SUCH_PLATFORM =
  /no match(ing)? (manifest|for platform)|no image found in|does not (match|provide) the specified platform/i;

export interface Build {
  folder: string;
  containerfile: string;
  tag: string;
  args?: Record<string, string>;
  /** The stage to stop at. */
  target?: string;
  /** Whether its RUN steps need the network. */
  online?: boolean;
  /** Files that may be run, whatever their mode on this machine. */
  programs?: RegExp;
}

export async function build(engine: Engine, job: Build, abortSignal: AbortSignal): Promise<void> {
  const context = pack(job.folder, {
    map: (header) => {
      const runnable = header.type !== "file" || (header.mode ?? 0) & 0o100 || job.programs?.test(header.name);
      return { ...header, uid: 0, gid: 0, mode: runnable ? 0o755 : 0o644 };
    },
  });
  const options = {
    t: job.tag,
    dockerfile: job.containerfile,
    buildargs: job.args ?? {},
    ...(job.target && { target: job.target }),
    forcerm: true,
    // Podman takes "none" for the name of its default network.
    ...(!job.online && { networkmode: engine.brand === "Podman" ? "NetworkDisabled" : "none" }),
    // A proxy on this machine's loopback is out of reach from any other network.
    ...(job.online && /(^|[/@])(localhost|127\.[\d.]+)\b/.test(job.args?.http_proxy ?? "") && { networkmode: "host" }),
    // Podman's own limits for a RUN step can exceed what the machine allows.
    ...(engine.brand === "Podman" && {
      layers: true,
      ulimits: JSON.stringify(["nofile=1024:1024", "nproc=4096:4096"]),
    }),
    abortSignal,
  };
  await follow(await engine.docker.buildImage(Readable.from(context), options as object));
}

/** For the engine's own architecture, or else for amd64: many images have no other, and engines on Arm often emulate it. */
export async function pull({ docker, info }: Engine, name: string, signal: AbortSignal): Promise<void> {
  const own = architectureOf(info);
  try {
    await pullFor(docker, name, own, signal);
  } catch (error) {
    if (own === "amd64" || !NO_SUCH_PLATFORM.test(reasonOf(error))) throw error;
    await pullFor(docker, name, "amd64", signal);
  }
}

async function pullFor(
  docker: Engine["docker"],
  name: string,
  architecture: string,
  signal: AbortSignal,
): Promise<void> {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort("the registry did not answer"), SILENCE_MS);
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort("the pull has stalled"), UNPACKING_MS);
  };
  try {
    const abortSignal = AbortSignal.any([signal, silence.signal]);
    await follow(
      await docker.pull(name, { ...(architecture && { platform: `linux/${architecture}` }), abortSignal }),
      heard,
    );
  } catch (error) {
    throw new Error(silence.signal.reason ?? reasonOf(error));
  } finally {
    clearTimeout(timer);
  }
}

/** dockerode's `followProgress` takes a failed build for a success, and throws where nothing can catch it. */
export async function follow(events: NodeJS.ReadableStream, onEvent?: () => void): Promise<void> {
  let said = "";
  let failure: string | undefined;
  for await (const line of createInterface({ input: events })) {
    onEvent?.();
    if (!line.startsWith("{")) continue;
    const event: { stream?: string; error?: string; errorDetail?: { message?: string } } = JSON.parse(line);
    if (!/^\s*(--->|-->|Removing intermediate)/.test(event.stream ?? "")) said += event.stream ?? "";
    said =
      said
        .split(/^step \d+\/\d+.*/im)
        .at(-1)
        ?.slice(-400) ?? "";
    failure ??= event.errorDetail?.message ?? event.error;
  }
  if (failure) throw new Error([said.trim(), failure.trim()].filter(Boolean).join("; "));
}
