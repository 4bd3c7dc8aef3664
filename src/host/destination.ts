// The file that a report or a patch goes to. It may lie in a stranger's checkout, where any name can be a link.

import {
  accessSync,
  closeSync,
  constants,
  createWriteStream,
  lstatSync,
  openSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import type { Writable } from "node:stream";
import { PortholeError } from "../contract/errors.js";
import { makeFolders, whyUnwritable } from "./folders.js";
import { checkoutAround, isLink, isUnder } from "./paths.js";

const { O_CREAT, O_NOFOLLOW, O_TRUNC, O_WRONLY, W_OK } = constants;

/** Makes the file's folder, and throws unless the file can be written. It leaves the file as it was. */
export function checkDestination(name: string, remedy: string): void {
  attempt(name, remedy, (path) => {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new Error("it is a folder");
    if (found) return accessSync(path, W_OK);
    closeSync(openSync(path, "wx"));
    rmSync(path);
  });
}

export function writeDestination(name: string, text: string, remedy: string): void {
  attempt(name, remedy, (path) => {
    const file = open(path);
    try {
      writeFileSync(file, text);
    } finally {
      closeSync(file);
    }
  });
}

export function openDestination(name: string, remedy: string): Writable {
  return attempt(name, remedy, (path) => createWriteStream(path, { fd: open(path) }));
}

/** For a folder that files are to be saved in. */
export function refusePlantedLink(folder: string, remedy: string): void {
  const link = plantedLinkIn(resolve(folder));
  if (link) throw new PortholeError("storage", `Cannot write to ${folder}: ${link} is a link.`, remedy);
}

function open(path: string): number {
  return openSync(path, O_WRONLY | O_CREAT | O_TRUNC | (isDevice(path) ? 0 : O_NOFOLLOW));
}

function attempt<T>(name: string, remedy: string, action: (path: string) => T): T {
  const path = resolve(name);
  try {
    const link = isDevice(path) ? undefined : isLink(path) ? path : plantedLinkIn(dirname(path));
    if (link) throw new Error(`${link} is a link, and nothing is written through one`);
    makeFolders(dirname(path));
    return action(path);
  } catch (cause) {
    throw new PortholeError("storage", `Cannot write ${name}: ${whyUnwritable(cause)}.`, remedy, { cause });
  }
}

/** A linked folder is the operator's own, as /tmp is on macOS, unless it lies in a checkout or the working folder. */
function plantedLinkIn(folder: string): string | undefined {
  const parent = dirname(folder);
  if (parent === folder) return undefined;
  const isPlanted = () => isLink(folder) && (isUnder(parent, process.cwd()) || checkoutAround(parent));
  return plantedLinkIn(parent) ?? (isPlanted() ? folder : undefined);
}

/** These are links, and the system made them. */
function isDevice(path: string): boolean {
  return /^\/dev\/(?:stdout|stderr|fd\/\d+)$/.test(path);
}
