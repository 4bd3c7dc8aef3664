import { asRoot, runsSystemd } from "../backend/engine/absence.js";
import { type Host, systemFolders } from "../backend/engine/candidates.js";
import { findProgram } from "../host/programs.js";

export interface Installation {
  name: "Podman" | "Colima";
  script: string;
}

/** How the package manager at hand installs an engine. Undefined if none is known. */
export function installation(host: Host, arch: string): Installation | undefined {
  const has = (name: string) => findProgram(name, systemFolders(host)) !== undefined;
  if (host.platform === "darwin") {
    if (!has("brew")) return undefined;
    // Homebrew's Podman no longer runs on an Intel Mac. Colima needs Docker's client.
    return arch === "arm64"
      ? { name: "Podman", script: "brew install podman && podman machine init --now" }
      : { name: "Colima", script: `brew install colima${has("docker") ? "" : " docker"} && colima start` };
  }

  // Asked nothing, apt would settle a conflict by removing a package. The others stop.
  const apt = `apt-get install -y --no-remove --no-install-recommends ${debianPackages(runsSystemd(host), has("runc")).join(" ")}`;
  const recipes: Record<string, string[]> = {
    "apt-get": ["apt-get update", apt],
    // RHEL and its clones have busybox only in EPEL. An offline image does without it.
    dnf: ["dnf install -y --setopt=strict=0 podman busybox"],
    zypper: ["zypper --non-interactive install podman busybox-static"],
    pacman: ["pacman -S --needed --noconfirm podman busybox"],
    apk: ["apk add podman busybox-static util-linux-misc"],
  };
  const [manager, commands] = Object.entries(recipes).find(([name]) => has(name)) ?? [];
  if (!commands) return undefined;
  const steps = commands.map((command) => asRoot(command, host));
  // A session that began before dbus-user-session was installed has no bus.
  if (manager === "apt-get" && runsSystemd(host) && host.uid !== 0)
    steps.push("{ systemctl --user daemon-reload && systemctl --user start dbus.socket || true; }");
  return { name: "Podman", script: steps.join(" && ") };
}

/** Debian's Podman only recommends what it needs to run rootless. */
export function debianPackages(systemd: boolean, hasRunc: boolean): string[] {
  return [
    ...["podman", "uidmap", "catatonit", "fuse-overlayfs", "slirp4netns", "busybox-static"],
    // Docker's own containerd brings a runc, and conflicts with Debian's.
    ...(hasRunc ? [] : ["runc"]),
    // Without it, rootless Podman applies no limits. It would bring systemd to a machine that runs none.
    ...(systemd ? ["dbus-user-session"] : []),
    // Podman 5 needs it, and the pattern lets a release that has no such package go on without it.
    "'?exact-name(passt)'",
  ];
}
