import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PortholeError } from "../../src/contract/errors.js";
import { ensureEngine } from "../../src/setup/engine.js";
import { installPodman, podmanCommands } from "../../src/setup/podman-install.js";
import { machine } from "./fakes.js";

const absence = new PortholeError("engine", "No container engine answered.", "Start one.");

function withManagers(allowed: boolean, script = 'echo "$*" >> "$HOME/ran"') {
  const made = machine({ confirm: async () => allowed });
  for (const name of ["apt-get", "brew"]) made.install(name, script);
  made.install("sudo", 'exec "$@"');
  return { ...made, ran: join(made.home, "ran") };
}

test("without leave, the exact command is given and nothing is run", async () => {
  const { context, ran } = withManagers(false);
  await expect(installPodman(absence, context)).rejects.toMatchObject({
    message: absence.message,
    remedy: expect.stringMatching(/install .*podman/),
  });
  expect(existsSync(ran)).toBe(false);
});

test("with leave, the package manager is run, and its failure is reported", async () => {
  const { context, ran } = withManagers(true, 'echo "$*" >> "$HOME/ran"; [ "$1" != install ]');
  await expect(installPodman(absence, context)).rejects.toThrow("Podman could not be installed");
  expect(readFileSync(ran, "utf8")).toMatch(/^install .*podman/m);
});

test("with no package manager, the first error stands", async () => {
  await expect(installPodman(absence, machine().context)).rejects.toBe(absence);
});

test("a wrong DOCKER_HOST installs nothing", async () => {
  const { context, home, ran } = withManagers(true);
  context.env.DOCKER_HOST = `unix://${home}/absent.sock`;
  await expect(ensureEngine(context)).rejects.toThrow("absent.sock");
  expect(existsSync(ran)).toBe(false);
});

test("sudo is used on Linux by all but root, and never for Homebrew", () => {
  const { env } = withManagers(false).context;
  expect(podmanCommands(env, { platform: "linux", root: false })[0]).toBe("sudo apt-get update");
  expect(podmanCommands(env, { platform: "linux", root: true })[0]).toBe("apt-get update");
  expect(podmanCommands(env, { platform: "darwin", root: false })[0]).toBe("brew install podman");
});

test("apt may not remove a package to make room for Podman's", () => {
  const { env } = withManagers(false).context;
  expect(podmanCommands(env, { platform: "linux", root: true }).at(-1)).toContain(" --no-remove ");
});
