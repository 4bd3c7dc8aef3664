// A checkout's git folder, which in a linked worktree or a submodule lies elsewhere, behind a file named .git.
import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { ObjectFormat } from "../contract/tree.js";
import { checkoutAround } from "../host/paths.js";

const MAX_READ_BYTES = 2 ** 20;
const WORKTREE_SETTING = /^[ \t]*worktree[ \t]*=[ \t]*(.*?)[ \t\r]*(?:\n|$)/im;

/** The files of a git folder that can say where its checkout is. */
export const CONFIG_FILES: readonly string[] = ["config", "config.worktree"];

/** Real paths. */
export interface GitFolder {
  /** Has HEAD and the index. */
  own: string;
  /** Has the objects and the branches. It is `own`, except in a linked worktree. */
  common: string;
}

/** Where a checkout's .git leads, if anywhere. */
export function gitFolderOf(checkout: string): GitFolder | undefined {
  const named = /^gitdir: (.+?)\s*$/s.exec(textOf(join(checkout, ".git")))?.[1];
  const own = realOf(resolve(checkout, named ?? ".git"));
  const common = own && realOf(resolve(own, textOf(join(own, "commondir")).trimEnd()));
  return own && common ? { own, common } : undefined;
}

/**
 * A stranger's .git file can name any repository on this machine, and so can a git folder that came with it. Only the
 * repository itself can vouch for a checkout, by naming it in turn.
 */
export function vouchesFor({ own, common }: GitFolder, checkout: string): boolean {
  if (own !== common) {
    const named = resolve(own, textOf(join(own, "gitdir")).trimEnd());
    return dirname(own) === join(common, "worktrees") && realOf(named) === join(checkout, ".git");
  }
  return CONFIG_FILES.some((name) => {
    const named = WORKTREE_SETTING.exec(textOf(join(own, name)))?.[1];
    return named !== undefined && realOf(resolve(own, named.replace(/\\(.)|"/g, "$1"))) === checkout;
  });
}

/** A configuration file without the setting that says where the checkout is, which is wrong in a copy. */
export function withoutWorktree(configFile: string): string {
  return textOf(configFile).replace(WORKTREE_SETTING, "");
}

/** The hash by which the repository around a folder names its files. Outside one, git uses SHA-1. */
export function objectFormatAt(folder: string): ObjectFormat {
  const checkout = checkoutAround(folder);
  const common = checkout && gitFolderOf(checkout)?.common;
  return common && /^\s*objectformat\s*=\s*"?sha256/im.test(textOf(join(common, "config"))) ? "sha256" : "sha1";
}

/** "" for all but a small regular file that can be read. */
function textOf(path: string): string {
  try {
    const stats = lstatSync(path);
    return stats.isFile() && stats.size <= MAX_READ_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

function realOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
