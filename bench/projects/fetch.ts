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
  else if (language === "go") run("apt-get", "source", "--download-only", source);
  else run("apt-get", "download", `lib${source}-dev`);
  const archive = String(
    readdirSync(cwd).find((name) => /\.(tar\.\w+|tgz|deb)$/.test(name) && !/\.debian\./.test(name)),
  );
  // Debian ships a crate as its source.
  if (language === "rust") run("dpkg-deb", "--extract", archive, "unpacked");
  else run("tar", "-xf", archive, "--no-same-owner", "-C", "unpacked");
  const above = join(cwd, "unpacked", language === "rust" ? "usr/share/cargo/registry" : "");
  renameSync(join(above, readdirSync(above)[0]), folder);
  rmSync(cwd, { recursive: true });
}
