// Says where each slice's exact tree lies.
import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { TreeRef } from "../../contract/tree.js";
import { isUnder } from "../../host/paths.js";
import type { NamedFile, Root } from "../../material/find.js";
import { pathFrom, rootNames } from "../../material/names.js";
import { realRoot } from "../../material/walk.js";
import { directoryOf, type FileSlices } from "./plan.js";

/** A file, or a folder with all that is in it. */
interface Member {
  path: string;
  /** Its name in reports. What a link leads to has none. */
  name?: string;
  isFolder?: boolean;
}

/** Makes the function that gives the tree of a slice with these files, of which there is at least one. */
export function treeMaker(
  roots: Root[],
  { slices, cwd }: { slices: FileSlices; cwd: string },
): (files: NamedFile[]) => Promise<TreeRef> {
  const plain = async (files: NamedFile[]) => treeOf(files.flatMap(membersOf));
  if (typeof slices === "function") return plain;
  if (slices.by === "all") return (files) => treeOfRoots(roots, cwd, files);
  if (slices.by !== "directory") return plain;

  // A glob names only what it matches, so only a folder that was named is taken whole.
  const named = Promise.all(roots.flatMap(({ path, glob }) => (glob === undefined ? realRoot(path) : [])));
  return async (files) => {
    const folders = await named;
    for (const file of files) {
      const { namesBelow, whole } = directoryOf(file, slices.depth);
      const path = resolve(file.place, "../".repeat(namesBelow));
      if (!whole || !folders.some((folder) => isUnder(path, folder))) continue;
      return treeOf([{ path, name: file.file.split("/").slice(0, -namesBelow).join("/") || ".", isFolder: true }]);
    }
    return plain(files);
  };
}

/** Each file or folder that was named, whole. Of a glob's folder, only `files`. */
export async function treeOfRoots(roots: Root[], cwd: string, files: NamedFile[] = []): Promise<TreeRef> {
  const names = rootNames(roots, cwd);
  const named: Member[] = [];
  for (const root of roots.filter(({ glob }) => glob === undefined)) {
    const path = await realRoot(root.path);
    named.push({ path, name: names.get(root.path), isFolder: (await stat(path)).isDirectory() });
  }
  const matched = files.filter(({ place }) => !named.some(({ path }) => isUnder(place, path)));
  return treeOf([...named, ...matched.flatMap(membersOf)]);
}

/** A link comes with what it leads to. */
function membersOf({ file, place, path }: NamedFile): Member[] {
  return [{ path: place, name: file }, ...(path === place ? [] : [{ path }])];
}

/** The tree's top is the deepest folder that holds all the members. */
function treeOf(members: Member[]): TreeRef {
  const folders = members.map(({ path, isFolder }) => (isFolder ? path : dirname(path)));
  let top = folders[0] ?? "";
  for (const folder of folders) while (!isUnder(folder, top) && top !== dirname(top)) top = dirname(top);
  const only = [...new Set(members.map(({ path }) => pathFrom(top, path)))];
  return { path: top, name: nameOf(top, members), ...(!only.includes(".") && { only }) };
}

/** The name that gives each member its own. Inputs from far apart have no such name, and go by their whole paths. */
function nameOf(top: string, members: Member[]): string {
  const names = new Set<string>();
  for (const { path, name } of members) {
    if (name === undefined) continue;
    const below = pathFrom(top, path);
    if (below === ".") names.add(name);
    else names.add(`/${name}`.endsWith(`/${below}`) ? name.slice(0, -below.length - 1) || "." : top);
  }
  const [name = top] = names;
  return names.size === 1 ? name : top;
}
