// Checks the built package on a current Linux, in the emulated guest of tests/guest. Arguments name the engines to check.
import { delimiter } from "node:path";
import { bootstrap, run } from "./bootstrap.mjs";

const DEBIAN_PACKAGES = "qemu-system-x86 mmdebstrap debian-archive-keyring e2fsprogs";

await bootstrap(async ({ env }, args) => {
  const { PortholeError } = await import("../dist/contract/errors.js");
  const { findProgram } = await import("../dist/host/programs.js");
  const PATH = [env.PATH, "/usr/sbin"].join(delimiter);
  const refuse = (lack, remedy) => new PortholeError("engine", `The guest needs ${lack}.`, remedy);

  if (process.platform !== "linux" || process.arch !== "x64" || process.getuid() !== 0)
    throw refuse("root on Linux, on x86-64", "Use a throwaway machine.");
  const missing = ["qemu-system-x86_64", "mmdebstrap", "mke2fs"].filter((name) => !findProgram(name, PATH));
  if (missing.length > 0) throw refuse(missing.join(", "), `On Debian: apt-get install ${DEBIAN_PACKAGES}`);

  return run([process.execPath, "--import", "tsx", "tests/guest/run.ts", ...args], { env: { ...env, PATH } });
});
