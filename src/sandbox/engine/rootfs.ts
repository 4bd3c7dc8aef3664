// Assembles a root filesystem from this machine's own programs, as images/offline.json says.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { chmod, copyFile, cp, mkdir, realpath, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../../host/programs.js";
import { shipped } from "./recipe.js";

interface Recipe {
  files: Record<string, string>;
  folders: string[];
  without_busybox: string[];
  python_left_out: string[];
}

/** The system's own programs come first: those of a version manager are often scripts that lead elsewhere. */
export function systemPath(env: NodeJS.ProcessEnv): string {
  return `/usr/bin:/bin:${env.PATH ?? ""}`;
}

export async function assemble(root: string, searchPath: string, toolchain: boolean): Promise<void> {
  const recipe: Recipe = JSON.parse(shipped("images/offline.json").toString());
  const tree = new Tree(root);
  const need = (name: string) => {
    const path = findProgram(name, searchPath);
    if (path) return path;
    throw new Error(`${name} is not installed on this machine`);
  };

  for (const folder of recipe.folders) await mkdir(join(root, folder), { recursive: true });
  for (const [path, text] of Object.entries(recipe.files)) await writeFile(await tree.place(path), text);

  await tree.addProgram(process.execPath, "/usr/local/bin/node");
  // A distribution's Node keeps some of its built-in modules in files.
  for (const [, path = ""] of JSON.stringify(process.config).matchAll(/NODE_SHARED_BUILTIN_\w+=([^"]+)/g)) {
    if (existsSync(path)) await tree.addFolder(dirname(path), []);
  }

  if (toolchain) {
    await tree.addProgram(need("git"), "/bin/git");
    await mkdir(join(root, "usr/share/git-core/templates"), { recursive: true });
    await addPython(tree, need("python3"), recipe);
  }

  const busybox = findProgram("busybox", searchPath);
  if (busybox) {
    await tree.addProgram(busybox, "/bin/busybox");
    for (const applet of await lines(busybox, "--list")) await tree.link(`/bin/${applet}`, "busybox");
  } else {
    need("sh");
    for (const name of recipe.without_busybox) {
      const path = findProgram(name, searchPath);
      if (path) await tree.addProgram(path, `/bin/${name}`);
    }
  }
  await tree.link("/usr/bin/env", "/bin/env");
  await tree.addLibraries();
}

/** Python finds its library from the path of its executable, so both keep their places. */
async function addPython(tree: Tree, python: string, recipe: Recipe): Promise<void> {
  const where = "import os, sys; print(os.path.realpath(sys._base_executable)); print(os.path.dirname(os.__file__))";
  const [executable = "", library = ""] = await lines(python, "-I", "-c", where);
  await tree.addProgram(executable, executable);
  await tree.addFolder(library, recipe.python_left_out);
  for (const name of ["python3", "python"]) await tree.link(`/usr/local/bin/${name}`, executable);
}

class Tree {
  private readonly binaries: string[] = [];
  private readonly taken = new Set<string>();

  constructor(private readonly root: string) {}

  /** Makes room for a path of the image, and gives its place on this machine. */
  async place(path: string): Promise<string> {
    this.taken.add(path);
    await mkdir(join(this.root, dirname(path)), { recursive: true });
    return join(this.root, path);
  }

  async link(path: string, target: string): Promise<void> {
    if (!this.taken.has(path)) await symlink(target, await this.place(path));
  }

  async addProgram(source: string, path: string): Promise<void> {
    this.binaries.push(await realpath(source));
    await this.copy(source, path);
  }

  async addFolder(path: string, leftOut: string[]): Promise<void> {
    const filter = (source: string) => {
      if (leftOut.includes(basename(source)) || source.endsWith(".a") || !existsSync(source)) return false;
      if (source.endsWith(".so")) this.binaries.push(source);
      return true;
    };
    await cp(path, await this.place(path), { recursive: true, dereference: true, filter });
  }

  /** The image has no ld.so.cache, so every library goes beside libc, where the loader looks unasked. */
  async addLibraries(): Promise<void> {
    // ldd fails if any one file is static, and still lists the others.
    const listing = await lines("ldd", ...this.binaries).catch((error) => String(error.stdout ?? "").split("\n"));
    const needs = listing.flatMap((line) => {
      const [, name, path] = /^\s+(?:(\S+) => )?(\/.*) \(0x/.exec(line) ?? [];
      return path ? [{ name: name ?? path, path }] : [];
    });
    const home = dirname(needs.find(({ name }) => name.startsWith("libc."))?.path ?? "/lib/libc.so");
    for (const { name, path } of needs) await this.copy(path, name.startsWith("/") ? name : join(home, name));
  }

  private async copy(source: string, path: string): Promise<void> {
    if (this.taken.has(path)) return;
    const target = await this.place(path);
    await copyFile(source, target);
    await chmod(target, 0o755);
  }
}

async function lines(program: string, ...args: string[]): Promise<string[]> {
  return (await promisify(execFile)(program, args)).stdout.split("\n").filter(Boolean);
}
