import { messageOf, PortholeError } from "../contract/errors.js";
import { findProgram } from "../host/programs.js";
import { runCommand } from "./command.js";
import type { SetupContext } from "./context.js";

/**
 * How each package manager installs Podman. On Debian, Podman only recommends what it needs to run rootless.
 * Asked nothing, apt would settle a conflict by removing a package, as `runc` would Docker's. The others stop.
 * Rootless Podman 5 needs `passt`, and the pattern lets a release that has no such package go on without it.
 */
const LINUX_RECIPES: Record<string, string[]> = {
  "apt-get": [
    "apt-get update",
    "apt-get install -y --no-remove --no-install-recommends podman runc uidmap catatonit fuse-overlayfs slirp4netns busybox-static '?exact-name(passt)'",
  ],
  dnf: ["dnf install -y podman busybox"],
  zypper: ["zypper --non-interactive install podman busybox-static"],
  pacman: ["pacman -S --needed --noconfirm podman busybox"],
  apk: ["apk add podman busybox-static util-linux-misc"],
};

const MACOS_RECIPES: Record<string, string[]> = { brew: ["brew install podman", "podman machine init --now"] };

export interface Host {
  platform: NodeJS.Platform;
  root: boolean;
}

/** The commands that install Podman with the package manager at hand, or none. */
export function podmanCommands(env: NodeJS.ProcessEnv, { platform, root }: Host): string[] {
  const recipes = platform === "darwin" ? MACOS_RECIPES : LINUX_RECIPES;
  const commands = Object.entries(recipes).find(([manager]) => findProgram(manager, env.PATH))?.[1] ?? [];
  return root || platform === "darwin" ? commands : commands.map((command) => `sudo ${command}`);
}

/** Installs Podman if the operator allows it. `absence` is the error that showed there to be no engine. */
export async function installPodman(absence: PortholeError, context: SetupContext): Promise<void> {
  const commands = podmanCommands(context.env, { platform: process.platform, root: process.getuid?.() === 0 });
  if (commands.length === 0) throw absence;

  const script = commands.join(" && ");
  if (!(await context.confirm(`No container engine is running. Install Podman with \`${script}\`?`))) {
    const remedy = `Start your engine, or install Podman with this command, which --yes runs for you:\n  ${script}`;
    throw new PortholeError("engine", absence.message, remedy);
  }

  context.progress.say(`Installing Podman: ${script}`);
  await runCommand(["/bin/sh", "-c", script], { ...context.env, DEBIAN_FRONTEND: "noninteractive" }).catch((error) => {
    throw new PortholeError(
      "engine",
      `Podman could not be installed: ${messageOf(error)}.`,
      "Mend what the package manager reports above, or install Docker or Podman yourself, and run this again.",
    );
  });
}
