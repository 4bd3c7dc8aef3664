// A repository for as long as the real one is held back. Installs ask git for their version, so it has the same tags at
// the same distances, and the same name for its commit. It has no file but those that are in the workspace anyway.

import { quote } from "shlex";
import { openGit } from "../host/git.js";
import type { Sandbox } from "./sandbox.js";

const MAX_COMMITS = 100_000;

/** The ways in which tools ask for the nearest tag. */
const DESCRIPTIONS = [["--tags"], [], ["--tags", "--match", "*[0-9]*"], ["--tags", "--match", "v[0-9]*"]];

interface Outline {
  /** Absent if the repository cannot be read here, or has no commit. */
  head?: string;
  branch: string;
  seconds: number;
  commits: number;
  tags: { name: string; distance: number; isAnnotated: boolean }[];
}

/** It is only an aid: in an image without git, nothing will ask. */
export async function makeStandInGit(box: Sandbox): Promise<void> {
  const { folder, signal } = box.plan;
  const unknown: Outline = { branch: "main", seconds: 0, commits: 1, tags: [] };
  const outline = folder === undefined ? unknown : await outlineOf(folder, signal).catch(() => unknown);
  const script = `(set -e; ${scriptFor(outline).join("; ")}); [ $? = 0 ] || rm -rf .git`;
  await box.run(script, { stdin: historyOf(outline), isUnwatched: true, timeoutSeconds: 300 });
}

async function outlineOf(folder: string, signal: AbortSignal): Promise<Outline> {
  const git = await openGit(folder, signal);
  const ask = async (...args: string[]) => String((await git.attempt(args)).stdout).trim();
  const [last, count, branch, ...described] = await Promise.all([
    git.run(["rev-list", "--timestamp", "--max-count=1", "HEAD", "--"]),
    ask("rev-list", "--count", `--max-count=${MAX_COMMITS}`, "HEAD", "--"),
    ask("symbolic-ref", "--short", "HEAD"),
    ...DESCRIPTIONS.map((flags) => ask("describe", "--long", ...flags)),
  ]);
  const [seconds, head] = String(last).trim().split(" ");
  const tags = [...new Set(described)].flatMap((description) => {
    const [, name, distance] = /^(.+)-(\d+)-g[\da-f]+$/.exec(description) ?? [];
    return name ? { name, distance: Number(distance), isAnnotated: description === described[1] } : [];
  });
  return { head, branch: branch || "main", seconds: Number(seconds), commits: Number(count), tags };
}

/** Empty commits, for all but the last. */
function historyOf({ commits, seconds }: Outline): string {
  return `commit refs/porthole\ncommitter porthole <> ${seconds} +0000\ndata 0\n`.repeat(commits - 1);
}

function scriptFor({ head, branch, seconds, commits, tags }: Outline): string[] {
  const fileOf = (id: string) => `.git/objects/$(echo ${id} | sed 's:..:&/:')`;
  const author = ["AUTHOR", "COMMITTER"].map(
    (role) => `GIT_${role}_NAME=porthole GIT_${role}_EMAIL=porthole GIT_${role}_DATE='@${seconds} +0000'`,
  );
  return [
    `export ${author.join(" ")} GIT_DEFAULT_HASH=${head?.length === 64 ? "sha256" : "sha1"}`,
    "git init --quiet",
    `git symbolic-ref HEAD ${quote(`refs/heads/${branch}`)}`,
    "git -c core.looseCompression=1 add --all",
    "git fast-import --quiet",
    `made=$(git commit-tree -m stand-in ${commits > 1 ? "-p refs/porthole" : ""} $(git write-tree))`,
    `head=${head ?? "$made"}`,
    // Git shows a commit's replacement under the commit's name, if it finds some file under that name.
    ...(head
      ? [
          `mkdir -p .git/objects/${head.slice(0, 2)} .git/refs/replace`,
          `cp ${fileOf("$made")} ${fileOf("$head")}`,
          "echo $made > .git/refs/replace/$head",
        ]
      : []),
    "git update-ref HEAD $head",
    ...tags
      .filter(({ distance }) => distance < commits)
      .map(
        ({ name, distance, isAnnotated }) =>
          `git tag ${isAnnotated ? "-m stand-in " : ""}-- ${quote(name)} $head~${distance}`,
      ),
  ];
}
