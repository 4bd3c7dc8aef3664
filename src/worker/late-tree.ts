// Adds the part of the tree that was held back while hosts were open. No command is running.
import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Readable } from "node:stream";
import type { AddTreeOrder } from "../contract/frames.js";
import { WORKSPACE } from "../contract/protocol.js";
import { fsPath } from "../contract/tree-stream.js";
import type { ChangeWatch } from "./changes.js";
import { makeWorkspace } from "./workspace.js";

/** Ends the name of a file that is out of the way for a moment. */
export const ASIDE = ".porthole-aside";

export async function addTree(from: Readable, order: AddTreeOrder, changes: ChangeWatch): Promise<void> {
  const placeOf = (path: string) => fsPath(`${WORKSPACE}/${path}`);
  const parents = [...new Set(order.roots.map(dirname))].map(placeOf);
  for (const parent of parents) mkdirSync(parent, { recursive: true });
  const locked = parents.map((place) => ({ place, mode: statSync(place).mode })).filter(({ mode }) => !(mode & 0o200));
  for (const { place, mode } of locked) chmodSync(place, mode | 0o200);

  for (const path of order.stand_ins) rmSync(placeOf(path), { recursive: true, force: true });
  // What a script wrote in such a place would have replaced the file, had that been there.
  const written = order.roots.filter((path) => lstatSync(placeOf(path), { throwIfNoEntry: false }));
  for (const path of written) renameSync(placeOf(path), placeOf(path + ASIDE));
  const { manifest, sha256 } = await makeWorkspace(from);
  if (sha256 !== order.sha256) throw new Error("they are not what was sent");
  changes.add(manifest);
  for (const path of written) {
    rmSync(placeOf(path), { recursive: true });
    renameSync(placeOf(path + ASIDE), placeOf(path));
  }
  for (const { place, mode } of locked) chmodSync(place, mode);
}
