// The changes that review is measured on. Each is the last commit of a repository.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { scratchFolder } from "../measure.js";

const HERE = fileURLToPath(new URL(".", import.meta.url));
/** The first release, so that the commits stay the same. */
const HISTORY_ENDS = "be1d765";
const HISTORY_COMMITS = 40;

export interface Change {
  name: string;
  group: string;
  /** Makes it HEAD, and gives the repository. */
  checkOut(): string;
}

export function git(cwd: string, ...args: string[]): string {
  const settings = ["user.name=bench", "user.email=bench@example.com", "gc.auto=0"].flatMap((one) => ["-c", one]);
  return execFileSync("git", [...settings, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** The first `count` pairs, taken from each concern in turn. */
export function pairs(count: number): Record<"flawed" | "fixed", Change>[] {
  const all = readdirSync(join(HERE, "pairs")).map((name) => ({
    name: name.replace(".yaml", ""),
    ...parse(readFileSync(join(HERE, "pairs", name), "utf8")),
  }));
  const rankOf = (pair: (typeof all)[number]) => all.filter(({ concern }) => concern === pair.concern).indexOf(pair);
  const chosen = all.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, count);
  return chosen.map((pair) => {
    const change = (version: string): Change => ({
      name: `${pair.name}.${version}`,
      group: pair.concern,
      checkOut() {
        const folder = scratchFolder();
        git(folder, "init", "-q");
        mkdirSync(dirname(join(folder, pair.file)), { recursive: true });
        for (const stage of ["before", version]) {
          if (pair[stage]) writeFileSync(join(folder, pair.file), pair[stage]);
          git(folder, "add", "-A");
          git(folder, "commit", "--allow-empty", "-qm", "A change");
        }
        return folder;
      },
    });
    return { flawed: change("flawed"), fixed: change("fixed") };
  });
}

/** This project's commits, and the steps between the releases in releases.json, which are kept in `store`. */
export function ordinaryChanges(store: string): Change[] {
  const own = scratchFolder();
  git(own, "clone", "-q", join(HERE, "../.."), ".");
  const commits = git(own, "rev-list", "--abbrev-commit", `--max-count=${HISTORY_COMMITS}`, HISTORY_ENDS).split("\n");
  const releases: Record<string, Record<string, string[]>> = JSON.parse(readFileSync(`${HERE}releases.json`, "utf8"));
  return [
    ...commits.map((commit) => changeAt(() => own, commit, "porthole", commit)),
    ...Object.entries(releases).flatMap(([registry, packages]) =>
      Object.entries(packages).flatMap(([name, versions]) => {
        const repository = () => releasesOf(registry, name, versions, join(store, name));
        return versions.slice(1).map((version) => changeAt(repository, `v${version}`, registry, `${name}-${version}`));
      }),
    ),
  ];
}

function changeAt(repository: () => string, ref: string, group: string, name: string): Change {
  function checkOut(): string {
    git(repository(), "checkout", "-qf", ref);
    return repository();
  }
  return { name, group, checkOut };
}

/** A repository with one commit for each release. Only archives are fetched, and nothing of them is run. */
export function releasesOf(registry: string, name: string, versions: string[], kept: string): string {
  if (existsSync(kept)) return kept;
  const folder = `${kept}.partial`;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q");
  for (const version of versions) {
    git(folder, "rm", "-rq", "--ignore-unmatch", ".");
    const cwd = scratchFolder();
    const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, stdio: "pipe" });
    if (registry === "npm") {
      run("npm", "pack", "--ignore-scripts", `${name}@${version}`);
      run("tar", "-xzf", `${name}-${version}.tgz`, "--strip-components=1", "-C", folder);
    } else {
      run("pip3", "download", "--no-deps", "--only-binary=:all:", `${name}==${version}`);
      run("python3", "-m", "zipfile", "--extract", String(readdirSync(cwd)[0]), folder);
    }
    git(folder, "add", "-Af");
    git(folder, "commit", "-qm", version);
    git(folder, "tag", `v${version}`);
  }
  renameSync(folder, kept);
  return kept;
}
