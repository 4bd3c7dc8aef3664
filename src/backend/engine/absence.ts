// Why no engine answered, and what would mend that on this machine.
import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { findProgram } from "../../host/programs.js";
import { socketPath } from "./address.js";
import { type Candidate, type Host, systemFolders } from "./candidates.js";

/** A place that was tried. `empty` means that no engine of this user's is there. */
export interface Miss {
  candidate: Candidate;
  kind: "empty" | "forbidden" | "faulty";
  /** The place and the reason, for people. */
  text: string;
}

export interface StoppedEngine {
  name: string;
  /** A shell command that starts it. */
  start: string;
}

/** No engine answered, and none is there to be mended by hand: one can be started, or else installed. */
export class NoEngine extends PortholeError {
  constructor(
    message: string,
    readonly stopped: StoppedEngine | undefined,
  ) {
    super(
      "engine",
      message,
      stopped
        ? `${stopped.name} is installed, but it is not running. \`porthole setup\` starts it, and so does:\n  ${stopped.start}`
        : "No engine is installed here; a `docker` command alone is only a client. `porthole setup` installs one. For an engine elsewhere, set DOCKER_HOST.",
    );
  }
}

/** The error for a search in which every place missed. `podmanFailed` is whether the private service did too. */
export function absence(host: Host, misses: readonly Miss[], podmanFailed: boolean): PortholeError {
  const message = ["No container engine answered. Tried:", ...misses.map(({ text }) => text)].join("\n  ");
  const forbidden = misses.find(({ kind }) => kind === "forbidden");
  if (forbidden) return new PortholeError("engine", message, howToGetAccess(forbidden.candidate));

  const stopped = stoppedEngine(host);
  const faulty = misses.find(({ kind }) => kind === "faulty");
  const remedies = [
    faulty && `An engine is there (${faulty.candidate.source}), but it cannot be used. Mend it or restart it.`,
    !stopped && podmanFailed && "Podman is installed, but its service does not start. `podman info` says why.",
    !stopped && hasDesktopOnWindows(host) && "Start Docker Desktop in Windows, with its WSL integration turned on.",
  ];
  const remedy = remedies.find(Boolean);
  if (!remedy) return new NoEngine(message, stopped);
  return new PortholeError("engine", message, `${remedy} For an engine elsewhere, set DOCKER_HOST.`);
}

export function howToGetAccess(candidate: Candidate): string {
  const group = groupOf(socketPath(candidate) ?? "");
  if (!group) return "Only its owner may use that socket. Name an engine of your own, such as rootless Podman.";
  return `Join the socket's group (\`sudo usermod -aG ${group} $USER\`) and log in again. In a container, start it with \`--group-add ${group}\`.`;
}

/** Undefined for root's group, and for a socket in a folder that this user may not enter. */
function groupOf(path: string): number | undefined {
  return (existsSync(path) && statSync(path).gid) || undefined;
}

export function runsSystemd({ root }: Host): boolean {
  return existsSync(join(root, "run/systemd/system"));
}

/** The command as this user must type it to run it as root. */
export function asRoot(command: string, { uid }: Host): string {
  return uid === 0 ? command : `sudo ${command}`;
}

/** Only a daemon or an application counts. A `docker` program may be a client alone, or Podman's shim. */
function stoppedEngine(host: Host): StoppedEngine | undefined {
  const { env, platform, root } = host;
  const home = env.HOME || homedir();
  const has = (...path: string[]) => existsSync(join(...path));
  const program = (name: string) => findProgram(name, systemFolders(host));
  const app = (name: string) => [root, home].some((folder) => has(folder, "Applications", `${name}.app`));
  const userService = (name: string) => `systemctl --user start ${name}`;

  const onLinux: [name: string, installed: unknown, start: string][] = [
    ["Rootless Docker", has(home, ".config/systemd/user/docker.service"), userService("docker")],
    ["Docker", program("dockerd") || has(root, "snap/bin/docker"), asRoot(dockerStart(host), host)],
    ["Docker Desktop", has(root, "opt/docker-desktop"), userService("docker-desktop")],
  ];
  const onMacos: typeof onLinux = [
    ["Docker Desktop", app("Docker"), "open -a Docker"],
    ["OrbStack", app("OrbStack"), "open -a OrbStack"],
    ["Rancher Desktop", app("Rancher Desktop"), "open -a 'Rancher Desktop'"],
    ["Podman", program("podman"), "podman machine start || podman machine init --now"],
  ];
  const [name, , start] =
    [
      ...(platform === "linux" ? onLinux : platform === "darwin" ? onMacos : []),
      ["Colima", program("colima"), "colima start"] as const,
      ["Rancher Desktop", program("rdctl"), "rdctl start"] as const,
    ].find(([, installed]) => installed) ?? [];
  return name && start ? { name, start } : undefined;
}

/** With no service manager the daemon is started as it is: its init script sets limits that a container may not. */
function dockerStart(host: Host): string {
  const has = (path: string) => existsSync(join(host.root, path));
  if (has("snap/bin/docker")) return "snap start docker";
  const hasUnit = ["etc", "lib", "usr/lib"].some((folder) => has(`${folder}/systemd/system/docker.service`));
  if (runsSystemd(host) && hasUnit) return "systemctl start docker";
  if (has("run/openrc/softlevel")) return "rc-service docker start";
  return "sh -c 'setsid dockerd </dev/null >>/var/log/docker.log 2>&1 &'";
}

function hasDesktopOnWindows({ platform, root }: Host): boolean {
  return existsSync(join(root, platform === "win32" ? "" : "mnt/c", "Program Files/Docker/Docker"));
}
