// The file that a report or a patch goes to. It may lie in a stranger's checkout, where any name can be a link.

import { accessSync, closeSync, constants, lstatSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Writable } from "node:stream";
import { PortholeError } from "../contract/errors.js";
import { Draft } from "./draft.js";
import { makeFolders, whyUnwritable } from "./folders.js";
import { checkoutAround, isLink, isUnder } from "./paths.js";

const { O_NOFOLLOW, O_TRUNC, O_WRONLY, W_OK } = constants;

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

/** The file is whole afterwards, or as it was. */
export function writeDestination(name: string, text: string, remedy: string): void {
  attempt(name, remedy, (path) => {
    const file = open(path);
    try {
      file.write(text);
      file.commit();
    } finally {
      file.close();
    }
  });
}

/** The file stays as it was until the stream has ended without an error. */
export function openDestination(name: string, remedy: string): Writable {
  const file = attempt(name, remedy, open);
  const failureOf = (step: () => void) => {
    try {
      return void step();
    } catch (cause) {
      return cannotWrite(name, remedy, cause);
    }
  };
  return new Writable({
    // Each write is synchronous, and a signal's handler has to get its turn between them.
    writev: (parts, done) =>
      setImmediate(
        done,
        failureOf(() => file.write(Buffer.concat(parts.map(({ chunk }) => chunk)))),
      ),
    final: (done) => done(failureOf(() => file.commit())),
    destroy: (error, done) => done(failureOf(() => file.close()) ?? error),
  });
}

/** For a folder that files are to be saved in. */
export function refusePlantedLink(folder: string, remedy: string): void {
  const link = plantedLinkIn(resolve(folder));
  if (link) throw new PortholeError("storage", `Cannot write to ${folder}: ${link} is a link.`, remedy);
}

/** A device or a pipe has no earlier content to keep, and must not be replaced. */
function open(path: string): Pick<Draft, "write" | "commit" | "close"> {
  if (!isDevice(path) && (lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? true)) return new Draft(path);
  const file = openSync(path, O_WRONLY | O_TRUNC | (isDevice(path) ? 0 : O_NOFOLLOW));
  return { write: (content) => writeFileSync(file, content), commit: () => {}, close: () => closeSync(file) };
}

function attempt<T>(name: string, remedy: string, action: (path: string) => T): T {
  const path = resolve(name);
  try {
    const link = isDevice(path) ? undefined : isLink(path) ? path : plantedLinkIn(dirname(path));
    if (link) throw new Error(`${link} is a link, and nothing is written through one`);
    makeFolders(dirname(path));
    return action(path);
  } catch (cause) {
    throw cannotWrite(name, remedy, cause);
  }
}

function cannotWrite(name: string, remedy: string, cause: unknown): PortholeError {
  return new PortholeError("storage", `Cannot write ${name}: ${whyUnwritable(cause)}.`, remedy, { cause });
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
