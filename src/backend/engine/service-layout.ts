// A service's image expects a user of its own, or root, and a disk. It gets the worker's user and a read-only root, so
// its files are given to that user, and each folder that it writes to becomes a link into memory.
import { posix } from "node:path";
import type { Header } from "tar-stream";
import { SERVICE_DATA, SERVICE_SEEDS } from "../../contract/service.js";
import { MB } from "../backend.js";
import { SERVICE_MOUNTS, USER } from "../container.js";

/** A folder that holds more, and is no volume, is taken for the program rather than its data. */
const MAX_SEED_BYTES = 128 * MB;
/** Within such a folder, these are still written to. */
const DATA_FOLDER = /\/(data|logs?|te?mp|run|conf|config)$/;
/** Root may write anywhere, so its folders cannot be told by their owner. */
const FOLDERS_OF_ROOT = ["/data", "/root", "/var/cache", "/var/lib", "/var/log"];
/** The system, and where the engine or the worker's layer puts something. */
const FIXED = /^\/(|etc|usr|s?bin|lib\w*|var|home)$|^\/(tmp|dev|proc|sys|slice|workspace|home\/worker)(\/|$)/;
/** Our own places, and package databases, which would be copied into memory at each start. */
const DROPPED = /^\/(porthole|\.service|var\/(lib|cache)\/(apt|debconf|dpkg|rpm))(\/|$)/;
const MAX_LINKS = 16;

export type NewHeader = Pick<Header, "name"> & Partial<Header>;

interface Intent {
  /** The image's USER. */
  user: string;
  volumes: readonly string[];
  directory: string;
}

export class ServiceLayout {
  readonly #folders = new Map<string, Header>();
  readonly #links = new Map<string, string>();
  readonly #bytes = new Map<string, number>();

  constructor(private readonly intent: Intent) {}

  /** Call it for each entry of the image, before anything else. */
  survey(entry: Header): void {
    const path = pathOf(entry.name);
    if (DROPPED.test(path)) return;
    if (entry.type === "directory") this.#folders.set(path, entry);
    if (entry.type === "symlink") this.#links.set(path, posix.resolve(path, "..", entry.linkname));
    for (const folder of above(path)) this.#bytes.set(folder, (this.#bytes.get(folder) ?? 0) + entry.size);
  }

  /** From each folder that the service writes to, to where that is while it runs. None lies in another. */
  writable(): Record<string, string> {
    const { user, volumes, directory } = this.intent;
    const isOpen = (path: string) => {
      const { uid = 0, mode = 0 } = this.#folders.get(path) ?? {};
      return uid !== 0 || (mode & 0o022) !== 0;
    };
    const open = [...this.#folders.keys()].filter(
      (path) =>
        isOpen(path) && (!isOpen(posix.dirname(path)) || FIXED.test(posix.dirname(path)) || DATA_FOLDER.test(path)),
    );
    const likely = [...open, ...(isRoot(user) ? [...FOLDERS_OF_ROOT, directory].map((path) => this.#real(path)) : [])];
    const small = likely.filter((path) => (this.#bytes.get(path) ?? 0) <= MAX_SEED_BYTES);
    const all = [...SERVICE_MOUNTS, ...volumes.map((path) => this.#real(path)), ...small];
    const chosen = new Set(all.filter((path) => !FIXED.test(path) && !DROPPED.test(path)));
    const outermost = [...chosen].filter((path) => !above(path).some((folder) => chosen.has(folder)));
    return Object.fromEntries(
      outermost.map((path) => [path, SERVICE_MOUNTS.includes(path) ? path : SERVICE_DATA + path]),
    );
  }

  /** /etc/passwd or /etc/group, with the service's account first and under the worker's id. `initdb` needs one. */
  accounts(file: "passwd" | "group", passwd: string, original: string): string {
    const { user, volumes } = this.intent;
    const owner = volumes.map((path) => this.#folders.get(this.#real(path))?.uid).find(Boolean);
    const wanted = isRoot(user) ? String(owner) : user.replace(/:.*/, "");
    const account = passwd
      .split("\n")
      .map((line) => line.split(":"))
      .find(([name, , uid]) => wanted === name || wanted === uid);
    const [name = "service", , , , , home = "/tmp"] = account ?? [];
    return `${name}:x:${USER}:${file === "passwd" ? `${USER}::${home}:/bin/sh` : ""}\n${original}`;
  }

  #real(given: string): string {
    let path = pathOf(given);
    for (let links = 0; links < MAX_LINKS; links++) {
      const link = [...above(path), path].find((part) => this.#links.has(part));
      if (link === undefined) break;
      path = this.#links.get(link) + path.slice(link.length);
    }
    return path;
  }
}

/** An entry of the original image as the service's image has it, if it does. */
export function refitted(entry: Header, writable: Record<string, string>): NewHeader | undefined {
  const { type, mode, size, mtime } = entry;
  const path = pathOf(entry.name);
  const target = type === "link" ? pathOf(entry.linkname) : path;
  const isKept = ["file", "directory", "symlink", "link"].includes(type) && path !== "/";
  if (!isKept || DROPPED.test(path) || DROPPED.test(target)) return undefined;

  const isSeed = (one: string) => [...above(one), one].some((part) => part in writable);
  const nameOf = (one: string) => ((isSeed(one) ? SERVICE_SEEDS : "") + one).slice(1);
  let { linkname } = entry;
  if (type === "link") linkname = nameOf(target);
  // From its new place, a relative link would lead elsewhere.
  if (type === "symlink" && isSeed(path)) linkname = posix.resolve(path, "..", linkname);
  // Root keeps what its group can read and run as well, since Postgres refuses a shared key that is not root's.
  const staysRoots = !entry.uid && ((mode >> 3) & ~mode & 0o050) === 0 && !isSeed(path);
  return {
    name: nameOf(path),
    type,
    linkname,
    size,
    mtime,
    mode: mode & 0o1777,
    uid: staysRoots ? 0 : USER,
    gid: USER,
  };
}

/** What stands where each writable folder was: a link to it, or the place where it is mounted. */
export function standIns(writable: Record<string, string>): NewHeader[] {
  return Object.entries(writable).map(([path, place]) =>
    path === place
      ? { name: path.slice(1), type: "directory", mode: 0o755 }
      : { name: path.slice(1), type: "symlink", linkname: place },
  );
}

export function pathOf(name: string): string {
  return posix.resolve("/", name);
}

function isRoot(user: string): boolean {
  return /^(|0|root)(:|$)/.test(user);
}

/** /a and /a/b, for /a/b/c. */
function above(path: string): string[] {
  return [...path.matchAll(/(?<!^)\//g)].map(({ index }) => path.slice(0, index));
}
