// Fetches a project's source archive with its registry's own client.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "./list.js";

export function fetchProject({ language, source }: Project, folder: string): void {
  if (existsSync(folder)) return;
  const cwd = `${folder}.download`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(join(cwd, "unpacked"), { recursive: true });
  const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd, stdio: "pipe" });
  if (language === "node") run("npm", "pack", source);
  else if (language === "python") run("pip", "download", "--no-deps", "--no-binary", source.split("=")[0], source);
  else run("apt-get", "source", "--download-only", source);
  const archive = readdirSync(cwd).find((name) => /\.t(ar\.|gz$)/.test(name) && !/\.debian\.|\.asc$/.test(name));
  run("tar", "-xf", String(archive), "--strip-components=1", "--no-same-owner", "-C", "unpacked");
  renameSync(join(cwd, "unpacked"), folder);
  rmSync(cwd, { recursive: true });
}
