// Gathers what every worker image gets, into the folder that is its argument. It runs as root, in the default base.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");

const out = process.argv[2];

/** runc gives a tmpfs the mode of the folder that it covers, whatever the mount's options say. */
const FOLDERS = {
  "/slice": 0o755,
  "/tmp": 0o1777,
  "/workspace": 0o755,
  "/home/worker": 0o755,
  "/porthole/bin": 0o755,
  "/porthole/lib": 0o755,
  // Kubernetes mounts a writable file of no set size into every container. In here, the worker cannot reach it.
  "/porthole/closed": 0o700,
};

function write(path, bytes, mode) {
  fs.writeFileSync(join(out, path), bytes);
  fs.chmodSync(join(out, path), mode);
}

function find(name) {
  return process.env.PATH.split(":")
    .map((folder) => join(folder, name))
    .find((path) => fs.existsSync(path));
}

function addProgram(name, source, loader) {
  if (!source) throw new Error(`the base has no ${name}`);
  write(`/porthole/bin/${name}`, fs.readFileSync(source), 0o755);
  const needs = execFileSync(loader, ["--list", source], { encoding: "utf8" });
  for (const [, library, path] of needs.matchAll(/^\s*(\S+) => (\/\S+)/gm)) {
    write(`/porthole/lib/${basename(library)}`, fs.readFileSync(path), 0o644);
  }
}

function addLoader(source) {
  // glibc has no switch for this file, by which an image would load its own code into the worker.
  const code = fs.readFileSync(source, "latin1").replaceAll("/etc/ld.so.preload", "/porthole/.preload");
  write("/porthole/lib/ld.so", Buffer.from(code, "latin1"), 0o755);
  // A process that starts from a file which it may not read is not dumpable: a command under the same user can neither
  // trace the worker nor open its stdin and stdout through /proc.
  write("/porthole/lib/ld-sealed.so", Buffer.from(code, "latin1"), 0o711);
}

for (const [folder, mode] of Object.entries(FOLDERS)) {
  fs.mkdirSync(join(out, folder), { recursive: true });
  fs.chmodSync(join(out, folder), mode);
}

const [loader] = /\/\S*\/ld-[^/\s]+$/m.exec(fs.readFileSync("/proc/self/maps", "utf8"));
addLoader(loader);
addProgram("node", process.execPath, loader);
for (const name of ["sh", "env", "perl", "prlimit", "setpriv", "tar"]) addProgram(name, find(name), loader);
if (find("strace")) addProgram("strace", find("strace"), loader);

// A distribution's Node keeps some of its built-in modules in files, and looks for them in one place only.
for (const [, path] of JSON.stringify(process.config).matchAll(/NODE_SHARED_BUILTIN_\w+=([^"]+)/g)) {
  if (fs.existsSync(path)) fs.cpSync(dirname(path), join(out, dirname(path)), { recursive: true });
}
