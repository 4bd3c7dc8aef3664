// The Docker and Podman backend.
import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { PortholeError } from "../../contract/errors.js";
import type { Backend, BackendOptions } from "../backend.js";
import { thisHost } from "./candidates.js";
import { type Engine, reasonOf } from "./client.js";
import { discover } from "./discover.js";
import { EngineBackend } from "./engine-backend.js";
import type { Overrides } from "./recipe.js";
import { requireUsable } from "./traits.js";

interface BuildOptions extends BackendOptions {
  /** "toolchain", or an image of the user's own. */
  name?: string;
  /** A second name for the image, such as one in a registry that a cluster pulls from. */
  tag?: string;
  /** Where to write a tar that `docker load` and `ctr images import` take. */
  output?: string;
}

export async function openEngine(options: BackendOptions & Overrides): Promise<Backend> {
  return new EngineBackend(await findEngine(options), options);
}

export async function buildImage(
  options: BuildOptions & Overrides,
): Promise<{ id: string; tag: string; engine: string }> {
  const engine = await findEngine(options);
  const backend = new EngineBackend(engine, options);
  try {
    const built = await backend.taggedImage(options.name);
    const tag = options.tag === undefined ? built.tag : await addTag(engine, built.id, options.tag);
    if (options.output !== undefined) await save(engine, tag, options.output, options.signal);
    return { id: built.id, tag, engine: backend.name };
  } finally {
    await backend.close();
  }
}

async function findEngine(options: BackendOptions): Promise<Engine> {
  const engine = await discover(thisHost(options.env), options);
  try {
    requireUsable(engine, options.runtime);
    return engine;
  } catch (error) {
    await engine.close();
    throw error;
  }
}

async function addTag({ docker }: Engine, id: string, name: string): Promise<string> {
  const [, repo = "", tag = "latest"] = /^(.*?)(?::([^:/]+))?$/s.exec(name) ?? [];
  try {
    if (repo === "") throw new Error("the name is empty");
    await docker.getImage(id).tag({ repo, tag });
    return `${repo}:${tag}`;
  } catch (cause) {
    const message = `Cannot tag the image as ${JSON.stringify(name)}: ${reasonOf(cause)}`;
    throw new PortholeError("usage", message, "Use lower case, as in registry.example/porthole-worker:1.", { cause });
  }
}

/** A failure leaves whatever was at `path` as it was. */
async function save({ docker }: Engine, tag: string, path: string, signal?: AbortSignal): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  try {
    await pipeline(await docker.getImage(tag).get(), createWriteStream(partial), { signal });
    await rename(partial, path);
  } catch (cause) {
    await rm(partial, { force: true }).catch(() => {});
    signal?.throwIfAborted();
    const message = `Cannot write the image to ${path}: ${reasonOf(cause)}`;
    throw new PortholeError("storage", message, "Name a file in a folder that exists and has room.", { cause });
  }
}
