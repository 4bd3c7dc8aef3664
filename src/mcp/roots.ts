import { realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { PortholeError } from "../contract/errors.js";
import { openGit } from "../host/git.js";
import { checkoutAround, isUnder } from "../host/paths.js";
import type { JobDefinition } from "../jobs/definition.js";
import { compileJob } from "../library/compile.js";
import { findFiles, rootOf, STDIN } from "../material/find.js";
import { listTree } from "../material/tree.js";
import { walk } from "../material/walk.js";

/** The folders that callers may have read. */
export class Roots {
  private constructor(
    /** A caller's relative paths start here. */
    readonly first: string,
    readonly all: readonly string[],
  ) {}

  static async open(folders: readonly string[]): Promise<Roots> {
    const real = folders.map(async (folder) => {
      if ((await stat(folder).catch(() => undefined))?.isDirectory()) return realpath(folder);
      throw new PortholeError("usage", `--root ${folder} is not a folder.`, "Name a folder that exists.");
    });
    const [first, ...others] = await Promise.all(real);
    if (first === undefined) throw new PortholeError("usage", "There is no root.", "Name a folder with --root.");
    return new Roots(first, [first, ...others]);
  }

  /**
   * Gives the job in a form that reads only under the roots, or refuses it. Only what the job names is checked here:
   * below that, no slicer follows a link out of its inputs.
   */
  async confine(job: JobDefinition): Promise<JobDefinition> {
    const confined = await this.#withInputsChecked(job, resolve(job.directory ?? this.first));
    // The slicer has the last word on what the names mean.
    const inputs = await Promise.all((await compileJob(confined)).slicer.roots.map((path) => this.#real(path)));
    const isChange = typeof job.slices === "object" && job.slices.by === "change";
    const copiesFolders = job.workers.some(({ workspace, watch }) => workspace || watch) && !isChange;
    const hidden = copiesFolders ? await Promise.all(inputs.map((path) => this.#hiddenIn(path))) : [];
    return hidden.flat().length > 0 ? { ...confined, ignore: [...(job.ignore ?? []), ...hidden.flat()] } : confined;
  }

  /** A folder that a caller may have a copy of, and what that must lack. */
  async folder(path: string): Promise<{ path: string; ignore: string[] }> {
    const real = await this.#real(resolve(this.first, path));
    if ((await stat(real)).isDirectory()) return { path: real, ignore: await this.#hiddenIn(real) };
    throw this.#refusal(`${path} is not a folder`);
  }

  /** The copy of a linked worktree or a submodule has its git folder, which may lie anywhere. */
  async #hiddenIn(path: string): Promise<string[]> {
    if (!(await stat(path)).isDirectory()) return [];
    const { entries } = await listTree({ path, name: "." });
    const strays = entries.some(
      (one) => one.kind === "file" && typeof one.source === "string" && !this.#holds(one.source),
    );
    return strays ? [".git"] : [];
  }

  async #withInputsChecked(job: JobDefinition, directory: string): Promise<JobDefinition> {
    const slices = typeof job.slices === "object" ? job.slices : undefined;
    if (job.inputs.includes(STDIN) || (slices?.by === "signal" && slices.baseline === STDIN)) {
      throw new PortholeError(
        "usage",
        "Standard input carries the protocol.",
        "Save the text under a root, and name it.",
      );
    }
    if (slices?.by === "signal") {
      const inputs = await Promise.all(job.inputs.map((input) => this.#expand(input, directory)));
      const baseline = slices.baseline && (await this.#real(resolve(directory, slices.baseline)));
      return { ...job, directory, inputs: inputs.flat(), slices: { ...slices, baseline } };
    }
    if (slices?.by === "change" && slices.diff !== undefined) {
      const inside = await this.#real(directory);
      const checkout = await this.#repositoryAround(inside);
      // These only narrow the change, and may name what it deleted.
      const stray = job.inputs.find((input) => !isUnder(resolve(inside, input), checkout));
      if (stray !== undefined) throw this.#refusal(`${stray} is not in the repository`);
      return { ...job, directory: inside };
    }
    for (const input of job.inputs) await this.#real(rootOf(input, directory).path);
    return { ...job, directory };
  }

  /** A glob is matched against a walk of its fixed start, so that no pattern can list anything above that. */
  async #expand(input: string, cwd: string): Promise<string[]> {
    const { path, glob } = rootOf(input, cwd);
    const real = await this.#real(path);
    if (glob === undefined) return [real];
    const { files } = await findFiles([{ path: real, glob }], { cwd, skipIn: () => () => false });
    if (files.length === 0) throw this.#refusal(`${input} matches no file under the roots`);
    return files.map((file) => file.path);
  }

  /** A diff reads git's objects, which a `.git` file, an alternate or a link can put anywhere. */
  async #repositoryAround(folder: string): Promise<string> {
    const checkout = checkoutAround(folder);
    const refusal = this.#refusal(`${folder} is not in a git repository that lies wholly under the roots`);
    if (checkout === undefined || !this.#holds(checkout)) throw refusal;
    const git = await openGit(checkout);
    const ask = async (...args: string[]) => {
      const { ok, stdout } = await git.attempt(["-c", "core.quotePath=false", ...args]);
      if (!ok) throw refusal;
      return stdout.toString().replace(/\n$/, "");
    };
    const real = (path: string) => this.#real(resolve(checkout, path)).catch(() => Promise.reject(refusal));
    await real(await ask("rev-parse", "--git-dir"));
    await real(await ask("rev-parse", "--git-common-dir"));
    const alternates = [...(await ask("count-objects", "-v")).matchAll(/^alternate: (.*)/gm)].map(
      ([, path = ""]) => path,
    );
    for (const store of [await ask("rev-parse", "--git-path", "objects"), ...alternates]) {
      if ((await walk(await real(store))).leftOut.length > 0) throw refusal;
    }
    return checkout;
  }

  /** What is missing and what is outside get the same answer, so that a caller learns nothing of what is outside. */
  async #real(path: string): Promise<string> {
    const real = await realpath(path).catch(() => undefined);
    const stats = real !== undefined && this.#holds(real) ? await stat(real) : undefined;
    if (real !== undefined && (stats?.isFile() || stats?.isDirectory())) return real;
    throw this.#refusal(`${path} is not a file or folder under the roots`);
  }

  #holds(realPath: string): boolean {
    return this.all.some((root) => isUnder(realPath, root));
  }

  #refusal(cause: string): PortholeError {
    return new PortholeError("input", `${cause}.`, `This server reads only under ${this.all.join(", ")} (--root).`);
  }
}
