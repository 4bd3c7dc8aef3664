import { posix } from "node:path";
import picomatch from "picomatch";
import { quote } from "shlex";
import { parseDocument } from "yaml";
import * as z from "zod";
import type { ProjectFiles } from "../project-files.js";
import type { Kind, Recipe, TestCommand } from "../recipe.js";

const globs = z.array(z.string());
const ranges = z.record(z.string(), z.unknown()).catch({});
const manifest = z.object({
  dependencies: ranges,
  devDependencies: ranges,
  packageManager: z.string().optional(),
  scripts: z.record(z.string(), z.unknown()).catch({}),
  workspaces: z.union([globs, z.object({ packages: globs }).transform(({ packages }) => packages)]).catch([]),
});

interface Package extends z.infer<typeof manifest> {
  folder: string;
}

interface Manager {
  name: string;
  locks: string[];
  /** The package that provides it, if Node does not. `version` is what packageManager asks for. */
  provider?(files: ProjectFiles, version: string | undefined): string;
  /** Installs the dependencies and runs their scripts. The project's own scripts are left for `build`, where it can. */
  install(isLocked: boolean): string[];
  /** Runs the test script of every workspace that has one. */
  testAll: string;
}

const NPM: Manager = {
  name: "npm",
  locks: ["npm-shrinkwrap.json", "package-lock.json"],
  install: (isLocked) => [
    // `npm ci` refuses a lock that has fallen behind package.json, which `npm install` mends.
    `${isLocked ? "npm ci --ignore-scripts || " : ""}npm install --ignore-scripts --no-save`,
    `built=$(node -p ${quote(
      'Object.entries(require("./node_modules/.package-lock.json").packages).filter(([path, p]) => p.hasInstallScript && path.includes("node_modules/")).map(([path]) => path.split("node_modules/").pop()).join(" ")',
    )} 2>/dev/null || true); [ -z "$built" ] || npm rebuild $built`,
  ],
  testAll: "npm test --workspaces --if-present",
};

/** The last major version of pnpm that writes each version of its lock. */
const PNPM_FOR_LOCK: Record<string, string> = { 5: "7", 6: "8" };

const PNPM: Manager = {
  name: "pnpm",
  locks: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  provider: (files, version) => {
    const [, lock = ""] = /^lockfileVersion: '?(\d+)/.exec(files.text("pnpm-lock.yaml")) ?? [];
    return `pnpm@${version ?? PNPM_FOR_LOCK[lock] ?? "10"}`;
  },
  install: () => ["pnpm install --no-frozen-lockfile --store-dir /tmp/pnpm-store"],
  testAll: "pnpm --recursive --no-bail --workspace-concurrency=1 --if-present run test",
};

const YARN: Manager = {
  name: "yarn",
  locks: ["yarn.lock"],
  provider: (_files, version = "1") => `yarn@${version}`,
  install: () => ["YARN_REGISTRY=$npm_config_registry yarn install --pure-lockfile --non-interactive"],
  // Yarn 1 stops at a workspace that has no such script.
  testAll: NPM.testAll,
};

const MODERN_YARN: Manager = {
  ...YARN,
  // Yarn 1 hands over to a release that the project carries.
  provider: (files, version = "4") =>
    /^yarnPath:/m.test(files.text(".yarnrc.yml")) ? "yarn@1" : `@yarnpkg/cli-dist@${version}`,
  install: () => ["yarn install"],
  testAll: "yarn workspaces foreach --all run test",
};

/** The flag that makes a runner name each test, where it does not by itself. */
const VERBOSE_FLAGS = { jest: "--verbose", vitest: "--reporter=verbose" };

export const node: Kind = {
  language: "Node",
  marks: /^package\.json$/,
  needs: ["node", "npm"],
  image: "node",
  registry: "npm",
  decidedBy:
    /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|\.(npm|yarn)rc(\.yml)?|\.pnpmfile\.[cm]js)$|\.(tgz|patch)$|^\.yarn\/(releases|plugins)\//,
  recipe,
};

function recipe(files: ProjectFiles): Recipe {
  const root = { ...files.json("package.json", manifest), folder: "." };
  const { manager, version, because } = managerOf(files, root);
  const members = workspacesOf(files, root);
  const packages = [...(manager === NPM ? linkedFolders(files, [...members, root]) : []), ...members, root];
  const isLocked = manager.locks.some((lock) => files.has(lock));
  const provider = manager.provider?.(files, version);
  return {
    manager: manager.name,
    because,
    install: [
      ...(provider ? [`(cd / && npm install --global ${quote(provider)})`] : []),
      ...manager.install(isLocked),
      "rm -rf ~/.npm ~/.cache/yarn ~/.cache/pnpm /tmp/pnpm-store",
    ],
    build: packages.flatMap((one) => ownScripts(files, one, manager)),
    inputs: packages.flatMap(({ folder }) => {
      const local = files.text(posix.join(folder, "package.json")).matchAll(/"file:([^"]+)"/g);
      return files.existing(
        [...local].map(([, path = ""]) => path),
        folder,
      );
    }),
    installBuilds: manager !== NPM,
    pinned: [...manager.locks, ".npmrc", ".yarnrc", ".yarnrc.yml"].filter((path) => files.has(path)),
    replaces: packages.map(({ folder }) => posix.join(folder, "node_modules")),
    env: { YARN_ENABLE_TELEMETRY: "0", YARN_ENABLE_IMMUTABLE_INSTALLS: "false" },
    test: testOf(files, root, members, manager),
  };
}

function managerOf(files: ProjectFiles, root: Package): { manager: Manager; version?: string; because: string } {
  const [, name, version] = /^(npm|pnpm|yarn)@(\d[\w.-]*)/.exec(root.packageManager ?? "") ?? [];
  const named = [PNPM, YARN, NPM].find((manager) => manager.name === name);
  const locked = [PNPM, YARN, NPM].find(({ locks }) => locks.some((lock) => files.has(lock)));
  const lock = locked?.locks.find((path) => files.has(path));
  const because = named ? `package.json names ${name}@${version}` : `there is a ${lock ?? "package.json, and no lock"}`;
  const manager = named ?? locked ?? NPM;
  const isModern = () => (version ? !version.startsWith("1.") : /^__metadata:/m.test(files.text("yarn.lock")));
  return { manager: manager === YARN && isModern() ? MODERN_YARN : manager, version, because };
}

function workspacesOf(files: ProjectFiles, root: Package): Package[] {
  const ofPnpm = globs.catch([]).parse(parseDocument(files.text("pnpm-workspace.yaml")).toJS()?.packages);
  const patterns = [...root.workspaces, ...ofPnpm];
  const manifests = (list: string[]) => list.map((glob) => posix.join(glob.replace(/^!/, ""), "package.json"));
  const ignore = manifests(patterns.filter((glob) => glob.startsWith("!")));
  const isMember = picomatch(manifests(patterns.filter((glob) => !glob.startsWith("!"))), { ignore });
  return files
    .matching(/\/package\.json$/)
    .filter((path) => isMember(path))
    .map((path) => ({ ...files.json(path, manifest), folder: posix.dirname(path) }));
}

/** npm links a folder that is a dependency, and runs its scripts as it does a workspace's. */
function linkedFolders(files: ProjectFiles, packages: Package[]): Package[] {
  const found = new Map(packages.map((one) => [one.folder, one]));
  for (const { folder, dependencies, devDependencies } of found.values()) {
    for (const range of Object.values({ ...dependencies, ...devDependencies })) {
      const [, target] = /^(?:file:|(?=\.\.?\/))(.+)/.exec(String(range)) ?? [];
      const path = posix.join(folder, target ?? ".", "package.json");
      if (found.has(posix.dirname(path)) || !files.has(path)) continue;
      found.set(posix.dirname(path), { ...files.json(path, manifest), folder: posix.dirname(path) });
    }
  }
  return [...found.values()].slice(packages.length).reverse();
}

function ownScripts(files: ProjectFiles, { folder, scripts }: Package, manager: Manager): string[] {
  // A script that is run by name brings its own pre and post along, but not in Yarn 2 and later.
  const around = (name: string) =>
    scripts[name] && manager !== MODERN_YARN ? [name] : [`pre${name}`, name, `post${name}`];
  const names = [...around("install"), ...(manager === MODERN_YARN ? [] : ["prepublish", ...around("prepare")])];
  const lines = names.filter((name) => scripts[name]).map((name) => `${manager.name} run ${name}`);
  const isAddon = files.has(posix.join(folder, "binding.gyp")) && !scripts.install && !scripts.preinstall;
  if (isAddon) lines.unshift("npm exec --call 'node-gyp rebuild'");
  return lines.map((line) => (folder === "." ? line : `(cd ${quote(`./${folder}`)} && ${line})`));
}

function testOf(files: ProjectFiles, root: Package, members: Package[], manager: Manager): TestCommand | undefined {
  const script = testScript(root);
  if (script) {
    const line = `${manager.name} test`;
    // Arguments go to the script's last command.
    const last = script.split(/&&|;|\|/).at(-1) ?? "";
    const flag = Object.entries(VERBOSE_FLAGS).find(([runner]) => last.split(/[\s/]/).includes(runner))?.[1];
    const verbose = flag && `${line}${manager === NPM ? " --" : ""} ${flag}`;
    return { line, verbose, because: "package.json has a test script" };
  }
  if (members.some(testScript)) return { line: manager.testAll, because: "its workspaces have test scripts" };
  const usesOwnRunner = files
    .matching(/(^|\/)(test\/.*|test(-[^/]*)?|[^/]*[._-]test)\.[cm]?js$/)
    .some((path) => /["']node:test["']/.test(files.text(path)));
  return usesOwnRunner ? { line: "node --test", because: "its test files use node:test" } : undefined;
}

/** A script that only prints or exits, such as the one that `npm init` writes, tests nothing. */
function testScript({ scripts: { test } }: Package): string | undefined {
  if (typeof test !== "string") return undefined;
  const commands = test.replace(/"[^"]*"|'[^']*'/g, "").split(/&&|\|\||;/);
  return commands.every((command) => /^(echo\b.*|exit\b.*|true|:|)$/.test(command.trim())) ? undefined : test;
}
