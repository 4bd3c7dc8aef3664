// Reads a Compose file that anyone may have written. It can choose images and what they run, and nothing else: it is
// given no variable and no file of the host's that the command lacks.
import { realpath, stat } from "node:fs/promises";
import { dirname, posix, resolve } from "node:path";
import { parseEnv } from "node:util";
import * as z from "zod";
import { PortholeError } from "../../contract/errors.js";
import { isRecord } from "../../contract/json.js";
import { isUnder } from "../../host/paths.js";
import { readDocument, readText } from "../../material/document.js";
import { Mistakes, parseOrThrow } from "../../material/mistake.js";
import { type ComposeService, composeService } from "./compose-schema.js";
import { interpolate, type Variables } from "./interpolate.js";
import { HOST_NAME, type Plans, type ServicePlan, type ServiceSurroundings } from "./plan.js";

const MAX_FILE_BYTES = 2 ** 20;
const MAX_EXPANDED_CHARS = 4 * 2 ** 20;

/** These ask for nothing that would not happen anyway. */
const IDLE_FIELDS = /^(x-.*|version|name|services|volumes)$/;

/** An image's name goes to a registry of the file's choosing, so it can carry no value but a version. */
const VERSION = /^(v?\d{1,4}(\.\d{1,4}){0,3}|latest)(-[a-z][a-z\d.]{0,11})?$/;

const REMEDY = "Correct it. docs/services.md lists the fields that take effect.";

const outline = z.looseObject(
  {
    services: z.record(z.string(), z.record(z.string(), z.unknown()), {
      error: ({ code }) => (code === "invalid_type" ? "A Compose file has a map of services here" : undefined),
    }),
  },
  "This is no Compose file: it has no `services:`",
);

export async function readCompose(path: string, around: ServiceSurroundings): Promise<Plans> {
  const stats = await stat(path).catch(() => undefined);
  if (stats && !stats.isDirectory() && (!stats.isFile() || stats.size > MAX_FILE_BYTES)) {
    throw new PortholeError("usage", `${path} is not a regular file of at most 1 MB.`, "Name a Compose file.");
  }
  return readDocument(path, (data) => new ComposeFile(dirname(path), around).read(data), REMEDY);
}

class ComposeFile {
  readonly #ignored = new Set<string>();
  #variables = new Map<string, string>();
  #chars = 0;

  constructor(
    private readonly folder: string,
    private readonly around: ServiceSurroundings,
  ) {}

  async read(data: unknown): Promise<Plans> {
    const { services: all, ...rest } = parseOrThrow(outline, data);
    for (const key of Object.keys(rest)) if (!IDLE_FIELDS.test(key)) this.#ignored.add(key);
    this.#variables = new Map(Object.entries({ ...(await this.#variablesIn(".env")), ...this.around.env }));

    const wanted = Object.entries(all).flatMap(([name, fields]) => {
      const obstacle = obstacleTo(fields);
      if (obstacle) this.#ignored.add(`the service ${name} (${obstacle})`);
      return obstacle ? [] : [[name, this.#effective(name, fields)]];
    });
    if (wanted.length === 0) {
      const message = "None can run: a service needs an `image`, and neither `build` nor `profiles`";
      throw new Mistakes([{ path: ["services"], message }]);
    }
    const schema = z.object({ services: z.record(z.string(), composeService) });
    const services = Object.entries(parseOrThrow(schema, { services: Object.fromEntries(wanted) }).services);
    const needs = services.flatMap(([, { depends_on }]) => depends_on);
    const steps = needs.filter(({ condition }) => condition === "service_completed_successfully");
    const plans: ServicePlan[] = [];
    for (const [name, service] of services) {
      plans.push({ ...(await this.#plan(name, service)), isStep: steps.some((step) => step.name === name) });
    }
    return { services: plans, ignored: [...this.#ignored] };
  }

  /** The fields that take effect, with their variables filled in. */
  #effective(name: string, fields: Record<string, unknown>): Record<string, unknown> {
    if (!HOST_NAME.test(name))
      throw new Mistakes([{ path: ["services", name], message: "No host can have this name" }]);
    const kept = Object.entries(fields).flatMap(([key, value]) => {
      if (Object.hasOwn(composeService.shape, key)) return [[key, this.#expand(value, ["services", name, key])]];
      if (!key.startsWith("x-")) this.#ignored.add(`${name}.${key}`);
      return [];
    });
    return Object.fromEntries(kept);
  }

  #expand(value: unknown, path: string[], depth = 0): unknown {
    const mistake = (message: string) => new Mistakes([{ path, message }]);
    // An anchor can hold itself.
    if (depth > 8) throw mistake("It is nested too deeply");
    const within = (item: unknown) => this.#expand(item, path, depth + 1);
    if (Array.isArray(value)) return value.map(within);
    if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, within(item)]));
    if (typeof value !== "string") return value;
    const count = (text = "") => {
      this.#chars += text.length;
      if (this.#chars > MAX_EXPANDED_CHARS) throw mistake("With its variables filled in, the file is over 4 MB");
    };
    const variables: Variables = {
      get: (name) => {
        const found = this.#variables.get(name);
        count(found);
        if (path.at(-1) !== "image" || !found || VERSION.test(found)) return found;
        throw mistake(`${name} is not a version, and no other value may go into an image's name. Use --service`);
      },
      lack: (name, required) => {
        if (required) throw mistake(`${name} has no value. Give it one with --env ${name}=VALUE`);
        this.#ignored.add(`$${name} (it has no value; --env gives one)`);
      },
    };
    count(value);
    return interpolate(value, variables);
  }

  async #plan(name: string, service: ComposeService): Promise<ServicePlan> {
    const env: Record<string, string> = {};
    for (const { path } of service.env_file) {
      const found = await this.#variablesIn(path);
      if (!found) this.#ignored.add(`${name}.env_file ${path} (it is no file that the command can read)`);
      Object.assign(env, found);
    }
    for (const [key, given] of service.environment) {
      const value = given ?? this.#variables.get(key);
      if (value !== undefined) env[key] = value;
    }

    for (const { source } of service.volumes) if (source) this.#ignored.add(`${name}.volumes ${source}`);
    const ports = [...service.ports, ...service.expose];
    if (service.ports.length > 0) this.#ignored.add(`${name}.ports (they answer only in the sandbox)`);
    for (const { port, protocol } of ports) if (protocol !== "tcp") this.#ignored.add(`${name}: ${port}/${protocol}`);
    const names = [service.container_name ?? [], service.hostname ?? []].flat();
    for (const alias of names) if (!HOST_NAME.test(alias)) this.#ignored.add(`${name}'s other name ${alias}`);
    const folders = service.volumes.filter(({ source, target }) => !source || !posix.extname(target));
    return {
      name,
      aliases: names.filter((alias) => HOST_NAME.test(alias)),
      image: service.image,
      env,
      entrypoint: service.entrypoint,
      command: service.command,
      directory: service.working_dir,
      health: service.healthcheck,
      ports: ports.filter(({ protocol }) => protocol === "tcp").map(({ port, published }) => ({ port, published })),
      volumes: [...folders.map(({ target }) => target), ...service.tmpfs].map((path) => posix.resolve("/", path)),
      after: service.depends_on.map((need) => need.name),
    };
  }

  /** What is missing and what is outside the project get the same answer. */
  async #variablesIn(name: string): Promise<Record<string, string> | undefined> {
    const { project } = this.around;
    const path = await realpath(resolve(this.folder, name)).catch(() => undefined);
    if (path === undefined || project === undefined || !isUnder(path, await realpath(project))) return undefined;
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    return parseEnv(await readText(path)) as Record<string, string>;
  }
}

function obstacleTo({ image, build, profiles }: Record<string, unknown>): string | undefined {
  if (build) return "it would be built";
  if (Array.isArray(profiles) && profiles.length > 0) return "it belongs to a profile";
  return image === undefined ? "it names no image" : undefined;
}
