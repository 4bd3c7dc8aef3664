// Boots the guest under qemu with no network, and has it check the built package. Arguments name the engines to check.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { findProgram } from "../../src/host/programs.js";
import { CHECKS, ENGINES, reportLine } from "./plan.js";
import { guestSystem } from "./system.js";

/** Makes the second disk, which holds this machine's Node and npm, the package as it is installed, and the script `run`. */
function makePayload(folder: string, engines: string[]): string {
  const [files, disk] = [join(folder, "files"), join(folder, "payload")];
  const published: string[] = JSON.parse(readFileSync("package.json", "utf8")).files;
  const listed = execFileSync("npm", ["ls", "--omit=dev", "--all", "--parseable"], { encoding: "utf8" });
  const dependencies = listed
    .trim()
    .split("\n")
    .slice(1)
    .map((path) => relative(".", path));
  for (const name of [...published, ...dependencies, "package.json"])
    cpSync(name, join(files, "porthole", name), { recursive: true });
  cpSync(process.execPath, join(files, "node"));
  cpSync(join(realpathSync(findProgram("npm", process.env.PATH)), "../.."), join(files, "lib/npm"), {
    recursive: true,
  });
  symlinkSync("lib/npm/bin/npm-cli.js", join(files, "npm"));
  const outfile = join(files, "porthole/checks.mjs");
  // Beside the package, it can import that and its dependencies by name.
  const bundle = { bundle: true, packages: "external", platform: "node", format: "esm" } as const;
  buildSync({ ...bundle, entryPoints: ["tests/guest/checks.ts"], outfile });
  const script = [
    "#!/bin/sh",
    'export HOME=/root CHECKS="/mnt/node /mnt/porthole/checks.mjs"',
    ...engines.map((name) => ENGINES[name]),
  ];
  writeFileSync(join(files, "run"), `${script.join("\n")}\n`, { mode: 0o755 });
  execFileSync("mke2fs", ["-q", "-t", "ext4", "-d", files, disk, "1G"]);
  return disk;
}

/** Shows the guest's console, and gives its lines once it has powered off. The system's disk is left as it was. */
async function boot(system: string, payload: string): Promise<string[]> {
  const options = {
    accel: "tcg,tb-size=1024",
    // The guest's clock follows its instructions, so a slow emulation trips none of its time limits.
    icount: "shift=0",
    cpu: "Nehalem",
    smp: "1",
    m: "4096",
    nic: "none",
    display: "none",
    monitor: "none",
    serial: "stdio",
    kernel: join(system, "kernel"),
    initrd: join(system, "initrd"),
    append: "root=/dev/vda rw console=ttyS0 quiet loglevel=1 panic=-1 mitigations=off systemd.show_status=false",
  };
  const disks = [join(system, "disk"), payload].flatMap((file) => [
    "-drive",
    `file=${file},format=raw,if=virtio,snapshot=on`,
  ]);
  const args = [...Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]), ...disks, "-no-reboot"];
  const qemu = spawn("qemu-system-x86_64", args, { stdio: ["ignore", "pipe", "inherit"] });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => qemu.kill());
  const lines: string[] = [];
  for await (const line of createInterface({ input: qemu.stdout })) {
    console.log(line);
    lines.push(line);
  }
  return lines;
}

const engines = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ENGINES);
const unknown = engines.find((name) => !(name in ENGINES));
if (unknown) {
  console.error(`The guest has no engine "${unknown}". It has: ${Object.keys(ENGINES).join(", ")}.`);
  process.exit(2);
}

const system = guestSystem(process.env);
const folder = mkdtempSync(join(tmpdir(), "porthole-guest-"));
try {
  console.error(`Booting the guest to check ${engines.join(", ")}`);
  const lines = await boot(system, makePayload(folder, engines));
  const expected = engines.flatMap((engine) => CHECKS.map((check) => reportLine(engine, check, true)));
  const passed = expected.filter((report) => lines.some((line) => line.endsWith(report)));
  console.log(`${passed.length} of ${expected.length} checks passed.`);
  process.exitCode = passed.length === expected.length ? 0 : 1;
} finally {
  rmSync(folder, { recursive: true });
}
