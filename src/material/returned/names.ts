// Which names are safe to make on the host, whatever its file system takes for the same name.
import { pathBytes, pathText } from "../../contract/tree-stream.js";

const MAX_PATH_BYTES = 4095;
const MAX_NAME_BYTES = 255;

/** NTFS drops trailing dots and spaces, reads what follows a colon as a stream's name, and has short names. */
const GIT_FOLDER = /(^|[/\\])(\.git|git~\d+)[. ]*($|[/\\:])/;
const GIT_MODULES = /(^|[/\\])(\.gitmodules|gitmod~\d+|gi7eba~\d+)[. ]*($|[/\\:])/;
const DOTS_BY_BACKSLASH = /(^|[/\\])\.\.($|[/\\])/;

/** One spelling for all those that a file system may take as equal: by case, by Unicode form, or with marks ignored. */
export function folded(path: string): string {
  if (/^[ -~]*$/.test(path)) return path.toLowerCase();
  return path
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .normalize("NFD")
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize("NFD");
}

/** "" for what lies at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function isInGit(path: string): boolean {
  return GIT_FOLDER.test(folded(path));
}

export function isGitModules(path: string): boolean {
  return GIT_MODULES.test(folded(path));
}

/** Whether a path or a link's target stands for bytes that a file system can hold, and is their only spelling. */
export function isWellFormed(text: string): boolean {
  const bytes = pathBytes(text);
  return bytes.length > 0 && bytes.length <= MAX_PATH_BYTES && !bytes.includes(0) && pathText(bytes) === text;
}

/** Why nothing may be made, changed or deleted at this path. */
export function pathFault(path: string): string | undefined {
  const names = path.split("/");
  if (path.startsWith("/") || DOTS_BY_BACKSLASH.test(folded(path))) return "the path leads outside the folder";
  if (!isWellFormed(path) || names.some((name) => name === "" || name === "." || isTooLong(name))) {
    return "no file can have this path";
  }
  return isInGit(path) ? "nothing is brought back into .git" : undefined;
}

function isTooLong(name: string): boolean {
  return name.length > MAX_NAME_BYTES / 3 && pathBytes(name).length > MAX_NAME_BYTES;
}
