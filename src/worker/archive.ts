// An install as one archive, on its way to the lead and back. Only a container ever unpacks it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { HOME, WORKSPACE } from "../contract/protocol.js";
import { ownProgram } from "../contract/runtime.js";
import { fsPath } from "../contract/tree-stream.js";
import { ASIDE } from "./late-tree.js";

/** The home folder, and these paths of the workspace. No command may be running. */
export async function pack(paths: readonly string[], to: Writable): Promise<void> {
  const all = [...readdirSync(HOME).map((name) => `${HOME}/${name}`), ...paths.map((path) => `${WORKSPACE}/${path}`)];
  const child = tar(["--create", "--null", "--files-from=-"], "pipe");
  child.stdin?.on("error", () => {}).end(Buffer.concat(all.map((path) => Buffer.from(fsPath(`.${path}\0`)))));
  await Promise.all([ended(child), pipeline(child.stdout as Readable, to)]);
}

/** `from` is a stream, or a file's path. */
export async function unpack(from: Readable | string, { overwrite }: { overwrite: "all" | string[] }): Promise<void> {
  if (overwrite === "all") return extract(from, []);
  const places = overwrite.map((path) => `${WORKSPACE}/${path}`).filter((place) => existsSync(place));
  for (const place of places) renameSync(place, place + ASIDE);
  try {
    await extract(from, ["--skip-old-files"]);
  } finally {
    for (const place of places) existsSync(place) ? rmSync(place + ASIDE) : renameSync(place + ASIDE, place);
  }
}

async function extract(from: Readable | string, options: string[]): Promise<void> {
  const input = typeof from === "string" ? openSync(from, "r") : "pipe";
  const child = tar(["--extract", "--same-permissions", ...options], input);
  if (input !== "pipe") closeSync(input);
  // tar stops reading at the archive's end mark, and says so itself if that never comes.
  if (typeof from !== "string") pipeline(from, child.stdin as Writable).catch(() => {});
  await ended(child);
}

function tar(options: string[], stdin: number | "pipe"): ChildProcess {
  const [loader = "", ...words] = ownProgram("tar");
  const always = ["--directory=/", "--file=-", "--numeric-owner", "--blocking-factor=512"];
  return spawn(loader, [...words, ...always, ...options], { env: {}, stdio: [stdin, "pipe", "pipe"] });
}

async function ended(child: ChildProcess): Promise<void> {
  const [said, [code]] = await Promise.all([text(child.stderr as Readable), once(child, "exit")]);
  if (code !== 0)
    throw new Error(
      said
        .split("\n")[0]
        ?.replace(/^\S+: /, "")
        .slice(0, 500) || "tar was stopped",
    );
}
