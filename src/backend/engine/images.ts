import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type Docker from "dockerode";
import { PortholeError } from "../../contract/errors.js";
import { serviceIn } from "../../contract/service.js";
import { printable } from "../../contract/text.js";
import { OWNER_LABEL } from "../../host/owner.js";
import { findProgram } from "../../host/programs.js";
import { makeFolder, removeFolder, stagingRoot } from "../../host/staging.js";
import { trustedAuthorities } from "../../network/authorities.js";
import type { BackendOptions } from "../backend.js";
import type { Layer } from "../layers.js";
import type { Build } from "./build.js";
import { architectureOf, dial, type Engine, reasonOf, statusOf } from "./client.js";
import {
  BASE_RECIPES,
  type Context,
  contextOf,
  type Overrides,
  officialBase,
  PREPARATION,
  preparedImageTag,
  shipped,
  TOOLCHAIN,
  tagOf,
  workerImageTag,
  workerLayer,
} from "./recipe.js";

type Inspected = Docker.ImageInspectInfo;

/** Starts with a letter or a digit, and has nothing that would change the meaning of a URL or a FROM line. */
const IMAGE_NAME = /^(?!.*\.\.)[a-z0-9][\w.:/@-]*$/i;

/** An image's volume here would cover the worker, or stand in the way of one of its mounts. */
const CLASHING_VOLUME = /^\/*(porthole(\/|$)|home\/*$|(slice|workspace|home\/worker)\/.)/;

/** What the toolchain promises. The default image does without them where they cannot be had. */
const TOOLCHAIN_PROGRAMS = ["python3", "git", "bash"];

/** Makes worker images ready. Two runs may build at once: each gets a whole image, and the later one keeps the tag. */
export class Images {
  private readonly ready = new Map<string | undefined, Promise<{ id: string; tag: string }>>();
  private readonly configs = new Map<string, Inspected["Config"]>();

  constructor(
    private readonly engine: Engine,
    private readonly options: BackendOptions & Overrides & { signal: AbortSignal },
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
    const layersOn = name === undefined ? undefined : this.options.layeredImages?.get(name);
    const baseName = layersOn ? undefined : name;
    const own = baseName === undefined || baseName === TOOLCHAIN ? undefined : await this.ownBase(baseName);
    // By its id, so that the worker is layered anew when the name moves.
    const variant = own ? idOf(own) : baseName;
    const preparedTag = preparedImageTag(variant, this.options);
    const layers = (await layersOn?.(preparedTag, this.options)) ?? [];
    const workerTag = workerImageTag(variant, this.options);
    const tag = layers.length > 0 ? tagOf("worker", [workerTag, ...layers.map(({ tag }) => tag)]) : workerTag;
    const existing = await this.find(tag);
    if (existing) return { id: existing.Id, tag };

    this.options.onProgress?.(`Building the worker image${name ? ` on ${name}` : ""}`);
    if (!(await this.find(preparedTag))) {
      const RUNTIME_IMAGE = await this.defaultBase(name === TOOLCHAIN);
      const args = { RUNTIME_IMAGE, BASE_IMAGE: own ? await this.plain(own) : RUNTIME_IMAGE };
      await this.build(contextOf(PREPARATION), { tag: preparedTag, args, target: "prepared" });
    }
    let BASE_IMAGE = preparedTag;
    for (const layer of layers) {
      if (!(await this.find(layer.tag))) await this.addLayer(layer, BASE_IMAGE);
      BASE_IMAGE = layer.tag;
    }
    const { Config } = own ?? (await this.inspect(preparedTag));
    const labels = { [OWNER_LABEL]: this.owner };
    const accounts = own
      ? await (await import("./accounts.js")).accountsFor(this.engine.docker, preparedTag, labels)
      : {};
    await this.build(workerLayer(Config.Env ?? [], accounts, this.options), { tag, args: { BASE_IMAGE } });
    return { id: (await this.inspect(tag)).Id, tag };
  }

  private async addLayer({ tag, fill }: Layer, base: string): Promise<void> {
    const { Architecture } = await this.inspect(base);
    await this.inFolder(async (folder) => {
      const { steps, programs, sources = [] } = await fill(folder, Architecture);
      for (const source of sources) await this.usersImage(source);
      await writeFile(join(folder, "Containerfile"), [`FROM ${base}`, ...steps].join("\n"));
      return { tag, containerfile: "Containerfile", programs };
    });
  }

  private fail(name: string | undefined, cause: unknown): never {
    this.ready.delete(name);
    this.options.signal.throwIfAborted();
    if (cause instanceof PortholeError) throw cause;
    const message = `Cannot build the worker image${name ? ` on "${name}"` : ""}: ${printable(reasonOf(cause))}`;
    const remedy =
      "Check that the engine can run containers and has disk space. `porthole doctor` reports on each part.";
    throw new PortholeError("image", message, remedy, { cause });
  }

  private async ownBase(name: string): Promise<Inspected> {
    const service = serviceIn(name);
    if (service === undefined) return this.usersImage(name);
    const image = await this.usersImage(service);
    const { importService, REFIT_VERSION } = await import("./service-image.js");
    const tag = tagOf("service", [image.Id, REFIT_VERSION]);
    if (!(await this.find(tag))) {
      this.options.onProgress?.(`Fitting ${service} to run sealed`);
      await importService(this.engine, {
        image,
        tag,
        labels: { [OWNER_LABEL]: this.owner },
        signal: this.options.signal,
      });
    }
    return this.inspect(tag);
  }

  private async usersImage(name: string): Promise<Inspected> {
    const refuse = (why: string, remedy: string) =>
      new PortholeError("image", `The image ${JSON.stringify(name)} ${why}.`, remedy);
    if (!IMAGE_NAME.test(name)) throw refuse("has no valid name", 'Use "toolchain", or a name such as node:22-slim.');
    const image = await this.obtain(name).catch((error) => {
      if (error instanceof PortholeError) throw error;
      const remedy = `Check the name, or fetch it yourself with \`${this.engine.brand.toLowerCase()} pull ${name}\`.`;
      throw refuse(`is not on this engine, and cannot be pulled: ${printable(reasonOf(error))}`, remedy);
    });
    if (this.isForeign(image)) {
      this.options.onProgress?.(
        `${name} is for ${image.Architecture}, so its programs run only if the engine emulates that`,
      );
    }
    return image;
  }

  private isForeign({ Architecture }: Inspected): boolean {
    return Architecture !== (architectureOf(this.engine.info) || Architecture);
  }

  /** No build can turn off an ONBUILD step or drop a volume, so an image that has one in the way gives only its files. */
  private async plain(image: Inspected): Promise<string> {
    const { OnBuild, Volumes } = image.Config;
    // Podman's API leaves out an image's ONBUILD steps, and its builds run them.
    const mayRunSteps = OnBuild?.length || (this.engine.brand === "Podman" && (await this.mentionsOnBuild(image)));
    if (!mayRunSteps && !Object.keys(Volumes ?? {}).some((path) => CLASHING_VOLUME.test(path))) return idOf(image);
    const tag = tagOf("base", [image.Id]);
    await this.build({ Containerfile: `FROM scratch\nCOPY --from=${idOf(image)} / /` }, { tag });
    return tag;
  }

  private async mentionsOnBuild({ Id }: Inspected): Promise<boolean> {
    const steps = await dial<{ CreatedBy?: string }[]>(this.engine.docker, { path: `/images/${Id}/history` });
    return steps.some(({ CreatedBy }) => CreatedBy?.includes("ONBUILD"));
  }

  /** The official image with packages added, or else this machine's programs, or else the official image as it is. */
  private async defaultBase(toolchain: boolean): Promise<string> {
    const official = officialBase(this.options);
    const tagFor = (kind: string) => tagOf("base", [kind, official, ...BASE_RECIPES.map((name) => shipped(name))]);
    const [whole, partial] = [tagFor("whole"), tagFor("partial")];
    for (const tag of toolchain ? [whole] : [whole, partial]) if (await this.find(tag)) return tag;

    const obstacle = await this.obstacleTo(() => this.extendOfficial(official, whole));
    if (!obstacle) return whole;

    const { assemble, systemPath } = await import("./rootfs.js");
    const path = systemPath(this.options.env);
    const lacking = TOOLCHAIN_PROGRAMS.filter((name) => !findProgram(name, path));
    const tag = lacking.length === 0 ? whole : partial;
    const localObstacle = await this.obstacleTo(async () => {
      if (process.platform !== "linux") throw new Error("that needs Linux");
      if (toolchain && lacking.length > 0) throw new Error(`this machine has no ${lacking.join(" or ")}`);
      this.options.onProgress?.(`Assembling a base image from this machine's programs (${obstacle})`);
      const context = contextOf(["images/Containerfile.offline"]);
      await this.build(context, { tag }, (folder) => assemble(join(folder, "rootfs"), path));
    });
    if (!localObstacle) return tag;

    if (!toolchain && (await this.find(official))) {
      this.options.onProgress?.(`Using ${official} without Python, git and strace (${obstacle})`);
      return official;
    }
    const message = `Cannot build on ${official} (${obstacle}), nor assemble a base here (${localObstacle}).`;
    throw new PortholeError("image", message, "Let the engine reach the network, and run without --offline.");
  }

  private async extendOfficial(official: string, tag: string): Promise<void> {
    if (this.options.offline) throw new Error("the run is offline");
    // The worker's own programs come from it, and could not be traced under emulation.
    await this.obtain(official, (present) => !this.isForeign(present));
    this.options.onProgress?.("Adding Python and git to the base image");
    const { env } = this.options;
    const authorities = (await trustedAuthorities(env)).join("\n");
    // An engine keeps these arguments out of the image and its history.
    const proxies = ["http_proxy", "https_proxy", "no_proxy"].map((name) => [
      name,
      env[name] || env[name.toUpperCase()],
    ]);
    const args = { BASE_IMAGE: official, ...Object.fromEntries(proxies.filter(([, value]) => value)) };
    const context = { ...contextOf(["images/Containerfile.base"]), "authorities.pem": authorities };
    await this.build(context, { tag, args, online: true });
  }

  /** Gives why the step failed, if it did and another way may still work. */
  private async obstacleTo(step: () => Promise<void>): Promise<string | undefined> {
    try {
      await step();
      return undefined;
    } catch (error) {
      this.options.signal.throwIfAborted();
      if (error instanceof PortholeError) throw error;
      return printable(reasonOf(error));
    }
  }

  private build(
    context: Context,
    job: Omit<Build, "folder" | "containerfile">,
    addMore?: (folder: string) => Promise<void>,
  ): Promise<void> {
    return this.inFolder(async (folder) => {
      for (const [name, bytes] of Object.entries(context)) {
        await mkdir(dirname(join(folder, name)), { recursive: true });
        await writeFile(join(folder, name), bytes);
      }
      await addMore?.(folder);
      const [containerfile = ""] = Object.keys(context);
      return { ...job, containerfile };
    });
  }

  /** Builds what `fill` puts in a staging folder. */
  private async inFolder(fill: (folder: string) => Promise<Omit<Build, "folder">>): Promise<void> {
    const { build } = await import("./build.js");
    const folder = makeFolder(stagingRoot(this.options.env), this.owner);
    try {
      await build(this.engine, { ...(await fill(folder)), folder }, this.options.signal);
    } finally {
      await removeFolder(folder);
    }
  }

  private async obtain(name: string, serves: (present: Inspected) => boolean = () => true): Promise<Inspected> {
    const present = await this.find(name);
    if (present && serves(present)) return present;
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

function idOf(image: Inspected): string {
  return image.Id.replace("sha256:", "");
}
