import { join } from "node:path";
import type Docker from "dockerode";
import { PortholeError } from "../../contract/errors.js";
import { printable } from "../../contract/text.js";
import type { SandboxOptions } from "../sandbox.js";
import type { Build } from "./build.js";
import { dial, type Engine, reasonOf, statusOf } from "./client.js";
import {
  BASE_RECIPES,
  type Overrides,
  officialBase,
  shipped,
  TOOLCHAIN,
  tagOf,
  WORKER_CONTEXT,
  workerImageTag,
} from "./recipe.js";
import { makeFolder, removeFolder, stagingRoot, writeFiles } from "./staging.js";

type Inspected = Docker.ImageInspectInfo;

/** Starts with a letter or a digit, and has nothing that would change the meaning of a URL or a FROM line. */
const IMAGE_NAME = /^(?!.*\.\.)[a-z0-9][\w.:/@-]*$/i;

/** Makes worker images ready. Two runs may build at once: each gets a whole image, and the later one keeps the tag. */
export class Images {
  private readonly ready = new Map<string | undefined, Promise<{ id: string; tag: string }>>();
  private readonly configs = new Map<string, Inspected["Config"]>();

  constructor(
    private readonly engine: Engine,
    private readonly options: SandboxOptions & Overrides & { signal: AbortSignal },
    private readonly owner: string,
  ) {}

  ensure(name?: string): Promise<{ id: string; tag: string }> {
    const image = this.ready.get(name) ?? this.prepare(name).catch((error) => this.fail(name, error));
    this.ready.set(name, image);
    return image;
  }

  async configOf(id: string): Promise<Inspected["Config"]> {
    return this.configs.get(id) ?? (await this.inspect(id)).Config;
  }

  private async prepare(name: string | undefined): Promise<{ id: string; tag: string }> {
    const own = name === undefined || name === TOOLCHAIN ? undefined : await this.usersImage(name);
    const tag = workerImageTag(own ?? name, this.options);
    const existing = await this.find(tag);
    if (existing) return { id: existing.Id, tag };

    const base = own ?? (await this.base(name === TOOLCHAIN));
    this.options.onProgress?.(`Building the worker image${name ? ` on ${name}` : ""}`);
    await this.build(WORKER_CONTEXT, { tag, base });
    return { id: (await this.inspect(tag)).Id, tag };
  }

  private fail(name: string | undefined, cause: unknown): never {
    this.ready.delete(name);
    this.options.signal.throwIfAborted();
    if (cause instanceof PortholeError) throw cause;
    const message = `Cannot build the worker image${name ? ` on "${name}"` : ""}: ${printable(reasonOf(cause))}`;
    const remedy =
      name === undefined || name === TOOLCHAIN
        ? "Check that the engine can run containers and has disk space. `porthole doctor` reports on each part."
        : "An image of your own needs Node 20 or later on its PATH, as `node`.";
    throw new PortholeError("image", message, remedy, { cause });
  }

  /** Gives its id, so that the worker is layered anew when the name moves. */
  private async usersImage(name: string): Promise<string> {
    const refuse = (why: string, remedy: string) =>
      new PortholeError("image", `The image ${JSON.stringify(name)} ${why}.`, remedy);
    if (!IMAGE_NAME.test(name)) throw refuse("has no valid name", 'Use "toolchain", or a name such as node:22-slim.');
    const image = await this.obtain(name).catch((error) => {
      const remedy = `Check the name, or fetch it yourself with \`${this.engine.brand.toLowerCase()} pull ${name}\`.`;
      throw refuse(`is not on this engine, and cannot be pulled: ${printable(reasonOf(error))}`, remedy);
    });
    const clash = Object.keys(image.Config.Volumes ?? {}).find((path) => /^\/*(porthole(\/|$)|slice\/.)/.test(path));
    if (clash) throw refuse(`declares a volume at ${printable(clash)}, which the worker needs`, "Remove that VOLUME.");
    return image.Id.replace("sha256:", "");
  }

  private async base(toolchain: boolean): Promise<string> {
    const official = officialBase(this.options);
    let obstacle = "the run is offline";
    try {
      if (!(toolchain && this.options.offline)) {
        await this.obtain(official);
        if (!toolchain) return official;
        const tag = tagOf("base", [official, shipped("images/Containerfile.toolchain")]);
        this.options.onProgress?.("Adding Python and git to the base image");
        await this.build(["images/Containerfile.toolchain"], { tag, base: official, online: true });
        return tag;
      }
    } catch (error) {
      this.options.signal.throwIfAborted();
      obstacle = printable(reasonOf(error));
    }
    return this.offlineBase(toolchain, obstacle).catch((cause) => {
      if (cause instanceof PortholeError) throw cause;
      const message = `Cannot use ${official} (${obstacle}), nor assemble a base here (${printable(reasonOf(cause))}).`;
      const remedy = `Let the engine reach its registry and run without --offline, or load ${official} into it.`;
      throw new PortholeError("image", message, remedy, { cause });
    });
  }

  private async offlineBase(toolchain: boolean, obstacle: string): Promise<string> {
    if (process.platform !== "linux") throw new Error("that needs Linux");
    const { assemble, systemPath } = await import("./rootfs.js");
    const tag = tagOf("base", [String(toolchain), process.version, ...BASE_RECIPES.map((name) => shipped(name))]);
    if (await this.find(tag)) return tag;
    this.options.onProgress?.(`Assembling a base image from this machine's programs (${obstacle})`);
    const fill = (folder: string) => assemble(join(folder, "rootfs"), systemPath(this.options.env), toolchain);
    await this.build(["images/Containerfile.offline"], { tag }, fill);
    return tag;
  }

  private async build(
    names: readonly string[],
    job: Omit<Build, "folder" | "containerfile">,
    addMore?: (folder: string) => Promise<void>,
  ): Promise<void> {
    const { build } = await import("./build.js");
    const folder = makeFolder(stagingRoot(this.options.env), this.owner);
    try {
      writeFiles(
        folder,
        names.map((name) => ({ name, bytes: shipped(name, this.options), executable: false })),
      );
      await addMore?.(folder);
      await build(this.engine, { ...job, folder, containerfile: String(names[0]) }, this.options.signal);
    } finally {
      await removeFolder(folder);
    }
  }

  private async obtain(name: string): Promise<Inspected> {
    const present = await this.find(name);
    if (present) return present;
    if (this.options.offline) throw new Error("the run is offline");
    this.options.onProgress?.(`Pulling ${name}`);
    const { pull } = await import("./build.js");
    await pull(this.engine, name, this.options.signal);
    return this.inspect(name);
  }

  private find(name: string): Promise<Inspected | undefined> {
    return this.inspect(name).catch((error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)));
  }

  private async inspect(name: string): Promise<Inspected> {
    const image = await dial<Inspected>(this.engine.docker, { path: `/images/${name}/json` });
    this.configs.set(image.Id, image.Config);
    return image;
  }
}
