import { spawn } from "node:child_process";
import { constants } from "node:fs";
import { access, realpath, stat } from "node:fs/promises";
import { devNull } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { PortholeError } from "../contract/errors.js";
import { checkoutAround, isUnder } from "./paths.js";

interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** Git in a repository whose configuration is hostile. Give it only plumbing that reads objects. */
export interface Git {
  root: string;
  attempt(args: string[], stdin?: string): Promise<GitResult>;
  /** Like `attempt`, but a failure is thrown. */
  run(args: string[], stdin?: string): Promise<Buffer>;
}

/** These outrank the repository's own settings. */
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.commitGraph=false",
  "core.useReplaceRefs=false",
  "core.warnAmbiguousRefs=true",
  "advice.graftFileDeprecated=false",
];
const GUARDS = {
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: devNull,
  GIT_NO_LAZY_FETCH: "1",
  // An older git fetches lazily all the same, but then has no transport to do it with.
  GIT_ALLOW_PROTOCOL: "",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};
const TIMEOUT_MS = 120_000;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

export async function openGit(cwd: string, signal?: AbortSignal): Promise<Git> {
  const root = checkoutAround(await realpath(cwd).catch(() => cwd));
  if (root === undefined) {
    throw new PortholeError(
      "input",
      `${cwd} is not in a git repository.`,
      "Run it in a checkout, or name paths without --diff.",
    );
  }
  const folders = await trustedFolders(root);
  const program = await findGit(folders, root);
  // GIT_CONFIG_* is the operator's own, and is how CI often sets safe.directory.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...GUARDS,
    GIT_WORK_TREE: root,
    GIT_CEILING_DIRECTORIES: dirname(root),
    PATH: folders.join(delimiter),
  };
  const options = ["--no-pager", ...SETTINGS.flatMap((setting) => ["-c", setting])];

  const attempt = async (args: string[], stdin = "") => {
    const child = spawn(program, [...options, ...args], { cwd: root, env, signal, timeout: TIMEOUT_MS });
    const exit = new Promise<number | null>((resolve, reject) => child.on("error", reject).on("close", resolve));
    // Git may exit before it has read its input. The exit code tells why.
    child.stdin.on("error", () => {}).end(stdin);
    const [code, stdout, stderr] = await Promise.all([exit, collect(child.stdout), collect(child.stderr)]);
    if (code === null) throw failure("it ran for too long, or wrote too much");
    return { ok: code === 0, stdout, stderr: stderr.toString() };
  };
  const run = async (args: string[], stdin?: string) => {
    const { ok, stdout, stderr } = await attempt(args, stdin);
    if (!ok) throw failure(stderr);
    return stdout;
  };
  return { root, attempt, run };
}

async function collect(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > MAX_OUTPUT_BYTES) throw failure("it wrote too much");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function failure(stderr: string): PortholeError {
  const cause = (/^fatal: (.*)/m.exec(stderr)?.[1] ?? stderr.trim()).slice(0, 300);
  const remedy = cause.includes("dubious ownership")
    ? "Run as the checkout's owner, or allow it with `git config --global --add safe.directory PATH`."
    : "Check the clone with `git fsck`. Porthole never fetches, so clone without --filter.";
  return new PortholeError("input", `Git cannot read the repository: ${cause}`, remedy);
}

/** PATH without what leads into the checkout: `npx` puts its node_modules/.bin first. */
async function trustedFolders(root: string): Promise<string[]> {
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isUnder(folder, root));
  const real = await Promise.all(folders.map((folder) => realpath(folder).catch(() => root)));
  return real.filter((folder) => !isUnder(folder, root));
}

async function findGit(folders: string[], root: string): Promise<string> {
  for (const folder of folders) {
    const program = join(folder, process.platform === "win32" ? "git.exe" : "git");
    const real = await access(program, constants.X_OK).then(
      () => realpath(program),
      () => undefined,
    );
    if (real !== undefined && !isUnder(real, root) && (await stat(real)).isFile()) return program;
  }
  throw new PortholeError(
    "usage",
    "--diff needs git, and there is none on PATH outside the checkout.",
    "Install git, or name paths without --diff.",
  );
}
