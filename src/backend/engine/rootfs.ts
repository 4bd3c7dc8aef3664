// Assembles a root filesystem from this machine's own programs, as images/offline.json says.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { chmod, copyFile, mkdir, realpath, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, normalize } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../../host/programs.js";
import { shipped } from "./recipe.js";

/** All but `required` is taken if this machine has it. */
interface Recipe {
  files: Record<string, string>;
  folders: string[];
  required: string[];
  programs: string[];
  data: string[];
  /** The places where distributions keep their bundle of certificate authorities. */
  certificates: string[];
  /** `parts` are files whose places gcc tells, and `headers` are folders of /usr/include. */
  compiler: Record<"programs" | "parts" | "headers", string[]>;
  left_out: Record<"data" | "npm" | "python" | "headers", string[]>;
  python_packages: string[];
}

/** GNU's pass statx a flag that Debian 12's gVisor refuses. */
const BETTER_FROM_BUSYBOX = ["ls", "stat"];

const MAX_SCRIPT_BYTES = 100_000;

const PYTHON_PLACES = `
import importlib.util, json, os, sys, sysconfig
specs = filter(None, map(importlib.util.find_spec, sys.argv[1:]))
packages = [(spec.submodule_search_locations or [spec.origin])[0] for spec in specs if spec.origin]
print(json.dumps([os.path.realpath(sys._base_executable), os.path.dirname(os.__file__), sysconfig.get_path("include"), *packages]))`;

/** The system's own programs come first: those of a version manager are often scripts that lead elsewhere. */
export function systemPath(env: NodeJS.ProcessEnv): string {
  return `/usr/bin:/bin:${env.PATH ?? ""}`;
}

export async function assemble(root: string, searchPath: string): Promise<void> {
  const recipe: Recipe = JSON.parse(shipped("images/offline.json").toString());
  const rootfs = new Rootfs(root);
  const find = (name: string) => findProgram(name, searchPath);

  for (const folder of recipe.folders) await mkdir(join(root, folder), { recursive: true });
  await rootfs.link("/bin", "usr/bin");
  for (const [path, text] of Object.entries(recipe.files)) await rootfs.write(path, text);
  for (const path of recipe.data.filter(existsSync)) await rootfs.addData(path, recipe.left_out.data);
  const bundle = recipe.certificates.find(existsSync);
  if (bundle) {
    await rootfs.addData(bundle, []);
    for (const path of recipe.certificates) await rootfs.link(path, bundle);
  }

  const [git, python, busybox, gcc] = ["git", "python3", "busybox", "gcc"].map(find);
  for (const name of [...recipe.required, ...recipe.programs]) {
    if (busybox && BETTER_FROM_BUSYBOX.includes(name)) continue;
    const path = find(name);
    if (path) await rootfs.addProgram(path, `/usr/bin/${name}`);
    else if (recipe.required.includes(name)) throw new Error(`${name} is not installed on this machine`);
  }

  await addNode(rootfs, find("npm"), recipe);
  if (git) await addGit(rootfs, git);
  if (python) await addPython(rootfs, python, recipe);
  if (gcc) await addCompiler(rootfs, gcc, find, recipe);
  // The least of Perl's library, which its own package ships.
  const [strict] = await lines(String(find("perl")), "-Mstrict", "-e", 'print $INC{"strict.pm"}').catch(() => []);
  if (strict) await rootfs.addData(dirname(strict), []);
  if (busybox) {
    await rootfs.addProgram(busybox, "/usr/bin/busybox");
    for (const applet of await lines(busybox, "--list")) await rootfs.link(`/usr/bin/${applet}`, "busybox");
  }
  await rootfs.addLibraries();
}

async function addNode(rootfs: Rootfs, npmOnPath: string | undefined, recipe: Recipe): Promise<void> {
  await rootfs.addProgram(process.execPath, "/usr/local/bin/node");
  // A distribution's Node keeps some of its built-in modules in files.
  for (const [, path = ""] of JSON.stringify(process.config).matchAll(/NODE_SHARED_BUILTIN_\w+=([^"]+)/g)) {
    if (existsSync(path)) await rootfs.addData(dirname(path), []);
  }

  // An addon is built against these.
  const headers = join(dirname(dirname(process.execPath)), "include/node");
  if (existsSync(headers)) await rootfs.addData(headers, recipe.left_out.headers, "/usr/local/include/node");

  // The npm that came with this Node is sure to run on it.
  const launcher = findProgram("npm", dirname(process.execPath)) ?? npmOnPath;
  const cli = launcher && (await realpath(launcher));
  if (!cli?.endsWith("/bin/npm-cli.js")) return;
  const npm = dirname(dirname(cli));
  await rootfs.addData(npm, recipe.left_out.npm);
  // Debian's npm has its dependencies beside it, and its Node looks for them there.
  if (!existsSync(join(npm, "node_modules/semver"))) await rootfs.addData(dirname(npm), recipe.left_out.npm);
  for (const name of ["npm", "npx"]) await rootfs.link(`/usr/local/bin/${name}`, `${npm}/bin/${name}-cli.js`);
  const corepack = join(dirname(npm), "corepack");
  if (!existsSync(corepack)) return;
  await rootfs.addData(corepack, []);
  await rootfs.link("/usr/local/bin/corepack", `${corepack}/dist/corepack.js`);
}

async function addGit(rootfs: Rootfs, git: string): Promise<void> {
  const [helpers = ""] = await lines(git, "--exec-path");
  await rootfs.addProgram(git, "/usr/bin/git");
  await rootfs.write("/usr/share/git-core/templates/description", "");
  for (const name of ["git", "git-upload-pack", "git-receive-pack"]) {
    await rootfs.link(join(helpers, name), "/usr/bin/git");
  }
  // Some commands, such as `git submodule`, are scripts.
  const isScript = (path: string) => statSync(path).isFile() && statSync(path).size < MAX_SCRIPT_BYTES;
  const scripts = readdirSync(helpers).map((name) => join(helpers, name));
  for (const path of [...scripts.filter(existsSync).filter(isScript), join(helpers, "git-sh-i18n--envsubst")]) {
    if (existsSync(path)) await rootfs.addProgram(path, path);
  }
  const http = join(helpers, "git-remote-http");
  if (!existsSync(http)) return;
  await rootfs.addProgram(http, http);
  await rootfs.link(`${http}s`, http);
}

/** Python finds its library from the path of its executable, so both keep their places. */
async function addPython(rootfs: Rootfs, python: string, recipe: Recipe): Promise<void> {
  const [places = ""] = await lines(python, "-I", "-c", PYTHON_PLACES, ...recipe.python_packages);
  const [executable, library, headers, ...packages]: [string, string, string, ...string[]] = JSON.parse(places);
  await rootfs.addProgram(executable, executable);
  await rootfs.addData(library, recipe.left_out.python);
  for (const path of [headers, ...packages]) await rootfs.addData(path, []);
  for (const name of ["python3", "python"]) await rootfs.link(`/usr/bin/${name}`, executable);
  for (const [name, module] of Object.entries({ pip: "pip", pip3: "pip", pytest: "pytest" })) {
    if (!packages.some((path) => basename(path) === module)) continue;
    await rootfs.write(`/usr/bin/${name}`, `#!/bin/sh\nexec /usr/bin/python3 -m ${module} "$@"\n`, 0o755);
  }
}

/** gcc finds its parts from the path of its executable, so all keep their places. */
async function addCompiler(
  rootfs: Rootfs,
  gcc: string,
  find: (name: string) => string | undefined,
  { compiler }: Recipe,
): Promise<void> {
  const [machine = ""] = await lines(gcc, "-dumpmachine");
  for (const name of compiler.programs) {
    const found = find(name);
    if (!found) continue;
    const real = await realpath(found);
    await rootfs.addProgram(real, real);
    // Python asks for the compiler by its long name.
    for (const alias of [name, `${machine}-${name}`]) await rootfs.link(`/usr/bin/${alias}`, real);
  }
  for (const part of compiler.parts) {
    const [told = ""] = await lines(gcc, `-print-${/^(cc1|collect2|lto-)/.test(part) ? "prog" : "file"}-name=${part}`);
    if (!isAbsolute(told) || !existsSync(told)) continue;
    const path = normalize(told);
    await (statSync(path).isDirectory() ? rootfs.addData(path, []) : rootfs.addProgram(path, path));
  }
  if (!existsSync("/usr/include")) return;
  const isWanted = (name: string) => name.endsWith(".h") || [machine, ...compiler.headers].includes(name);
  for (const name of readdirSync("/usr/include").filter(isWanted)) await rootfs.addData(`/usr/include/${name}`, []);
}

/** The first to take a path keeps it. */
class Rootfs {
  private readonly binaries: string[] = [];
  private readonly taken = new Set<string>();

  constructor(private readonly root: string) {}

  async write(path: string, text: string, mode = 0o644): Promise<void> {
    await writeFile(await this.place(path), text, { mode });
  }

  async link(path: string, target: string): Promise<void> {
    if (!this.taken.has(path)) await symlink(target, await this.place(path));
  }

  async addProgram(source: string, path: string): Promise<void> {
    this.binaries.push(await realpath(source));
    await this.copy(source, path);
  }

  /** Copies a file or a folder, by default to the same path. Times are kept, or Python would compile its library at every start. */
  async addData(path: string, leftOut: string[], to = path): Promise<void> {
    await this.place(to);
    // The files are many and small, and fs.cp would take them one at a time.
    const add = async (source: string): Promise<void> => {
      if (leftOut.includes(basename(source)) || source.endsWith(".a") || !existsSync(source)) return;
      const [target, stats] = [join(this.root, to, source.slice(path.length)), statSync(source)];
      if (stats.isDirectory()) {
        mkdirSync(target, { recursive: true });
        await Promise.all(readdirSync(source).map((name) => add(join(source, name))));
      } else {
        if (source.endsWith(".so")) this.binaries.push(source);
        await copyFile(source, target);
        utimesSync(target, stats.atime, stats.mtime);
      }
    };
    await add(path);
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
    // The native modules of packages ask for these, though since glibc 2.34 most hold nothing.
    for (const name of ["libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libmvec.so.1"]) {
      if (existsSync(join(home, name))) await this.copy(join(home, name), join(home, name));
    }
  }

  private async copy(source: string, path: string): Promise<void> {
    if (this.taken.has(path)) return;
    const target = await this.place(path);
    await copyFile(source, target);
    await chmod(target, 0o755);
  }

  /** Makes room for a path of the image, and gives its place on this machine. */
  private async place(path: string): Promise<string> {
    this.taken.add(path);
    await mkdir(join(this.root, dirname(path)), { recursive: true });
    return join(this.root, path);
  }
}

async function lines(program: string, ...args: string[]): Promise<string[]> {
  return (await promisify(execFile)(program, args)).stdout.split("\n").filter(Boolean);
}
