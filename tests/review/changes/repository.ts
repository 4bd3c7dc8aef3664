import { execFileSync } from "node:child_process";
import { devNull } from "node:os";
import { type ChangeSlicerOptions, changeSlicer } from "../../../src/apps/review/changes/index.js";
import { folderWith, type Tree, write } from "../../material/tree.js";

export function gitIn(cwd: string, ...args: string[]): string {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...args], { cwd, env, stdio: "pipe" })
    .toString()
    .trim();
}

/** A repository with `tree` on main, and the branch "change" checked out. */
export function repository(tree: Tree = {}) {
  const root = folderWith();
  const git = (...args: string[]) => gitIn(root, ...args);
  const commit = (files: Tree = {}) => {
    write(root, files);
    git("add", "--all", "--force");
    git("commit", "--allow-empty", "-m", "A step");
  };
  git("init", "-b", "main");
  commit(tree);
  git("checkout", "-b", "change");
  const slice = (options: Partial<ChangeSlicerOptions> = {}, maxSlices?: number) =>
    changeSlicer({ cwd: root, diff: "main", paths: [], ...options }).slice({ maxSlices });
  const reviewed = async (options?: Partial<ChangeSlicerOptions>) =>
    (await slice(options)).slices.flatMap(({ windows }) => windows.map(({ file }) => file));
  return { root, git, commit, slice, reviewed };
}
