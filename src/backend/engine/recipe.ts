// The files that images are built from, and the tags that follow from their contents.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import { PACKAGE_ROOT } from "../../host/package.js";

export const TOOLCHAIN = "toolchain";

const BUNDLE = "dist/worker.cjs";

/** What a base is prepared with, the Containerfile first. Paths are under the package's root. */
export const PREPARATION: readonly string[] = ["Containerfile.worker", "images/install.cjs"];

export const BASE_RECIPES: readonly string[] = [
  "images/Containerfile.base",
  "images/Containerfile.offline",
  "images/offline.json",
];

/** The variables that the loader, libc and Node act on. */
const POTENT_VARIABLE = /^(LD|GLIBC|MALLOC|GCONV|NODE|UV|OPENSSL|ICU)_\w+$/;

/** Stand-ins for what the package ships. */
export interface Overrides {
  /** The path of another worker. */
  bundle?: string;
  /** Another official base. */
  baseImage?: string;
}

export function shipped(name: string, { bundle }: Overrides = {}): Buffer {
  const path = (name === BUNDLE && bundle) || join(PACKAGE_ROOT, name);
  if (existsSync(path)) return readFileSync(path);
  throw new PortholeError("image", `${path} is missing.`, "Run `npm run build` in a clone, or install porthole again.");
}

/** The files of a build by name, the Containerfile first. */
export type Context = Record<string, string | Buffer>;

export function contextOf(names: readonly string[]): Context {
  return Object.fromEntries(names.map((name) => [name, shipped(name)]));
}

export function officialBase({ baseImage }: Overrides): string {
  return baseImage ?? String(/^ARG RUNTIME_IMAGE=(\S+)/m.exec(shipped("Containerfile.worker").toString())?.[1]);
}

/**
 * The tag of a base that has all of /porthole but the worker. `variant` is "toolchain", or the id of the user's image.
 * Whether the default base was pulled or assembled is left out: either one serves.
 */
export function preparedImageTag(variant = "", { baseImage = "" }: Overrides = {}): string {
  return tagOf("prepared", [variant, baseImage, ...[...PREPARATION, ...BASE_RECIPES].map((name) => shipped(name))]);
}

export function workerImageTag(variant = "", overrides: Overrides = {}): string {
  return tagOf("worker", [preparedImageTag(variant, overrides), shipped(BUNDLE, overrides)]);
}

/** The name is under localhost/, so that no engine would ever ask a public registry for it. */
export function tagOf(name: string, contents: (string | Buffer)[]): string {
  return `localhost/porthole-${name}:${sha256(contents.map(sha256).join()).slice(0, 16)}`;
}

/**
 * The context of the last build, which adds the worker. It also moves the base's environment into a file, since a variable
 * such as NODE_OPTIONS or LD_PRELOAD would load code into the worker. An image cannot unset a variable, only empty it.
 * `accounts` are files for /etc.
 */
export function workerLayer(baseEnv: readonly string[], accounts: Context, overrides: Overrides): Context {
  const environment = Object.fromEntries(baseEnv.map((entry) => entry.split(/=(.*)/s, 2)));
  const emptied = Object.keys(environment).filter((name) => POTENT_VARIABLE.test(name));
  const settings = [...emptied.map((name) => `${name}=""`), "HOME=/tmp"];
  return {
    Containerfile: [
      "ARG BASE_IMAGE",
      "FROM $BASE_IMAGE",
      `ENV ${settings.join(" ")}`,
      "COPY environment.json worker.cjs /porthole/",
      ...(Object.keys(accounts).length > 0 ? [`COPY ${Object.keys(accounts).join(" ")} /etc/`] : []),
    ].join("\n"),
    ...accounts,
    "environment.json": JSON.stringify(environment),
    "worker.cjs": shipped(BUNDLE, overrides),
  };
}
