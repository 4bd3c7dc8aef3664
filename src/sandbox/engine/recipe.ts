// The files that images are built from, and the tags that follow from their contents.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import { PACKAGE_ROOT } from "../../host/package.js";

export const TOOLCHAIN = "toolchain";

const BUNDLE = "dist/worker.cjs";

/** The paths under the package's root that the worker's build needs, the Containerfile first. */
export const WORKER_CONTEXT: readonly string[] = ["Containerfile.worker", "images/install.cjs", BUNDLE];

export const BASE_RECIPES: readonly string[] = [
  "images/Containerfile.toolchain",
  "images/Containerfile.offline",
  "images/offline.json",
];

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

export function officialBase({ baseImage }: Overrides): string {
  return baseImage ?? String(/^ARG BASE_IMAGE=(\S+)/m.exec(shipped("Containerfile.worker").toString())?.[1]);
}

/** `variant` is "toolchain", or the id of the user's image. The base's origin is left out: either one serves. */
export function workerImageTag(variant = "", overrides: Overrides = {}): string {
  const files = [...WORKER_CONTEXT, ...BASE_RECIPES].map((name) => shipped(name, overrides));
  return tagOf("worker", [variant, overrides.baseImage ?? "", ...files]);
}

/** The name is under localhost/, so that no engine would ever ask a public registry for it. */
export function tagOf(name: string, contents: (string | Buffer)[]): string {
  return `localhost/porthole-${name}:${sha256(contents.map(sha256).join()).slice(0, 16)}`;
}
