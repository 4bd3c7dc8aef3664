// How each engine is configured to keep all of its state in one folder.
import { chownSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

interface Launch {
  /** Shell lines that run first, in the engine's own mount namespace. */
  prepare: string[];
  argv: string[];
  env: Record<string, string>;
}

export const ROOTLESS_UID = 61_234;

export function docker(dir: string, socket: string): Launch {
  const config = {
    hosts: [`unix://${socket}`],
    "data-root": join(dir, "data"),
    "exec-opts": ["native.cgroupdriver=cgroupfs"],
    // A daemon with no bridge deletes docker0, so it must not start beside the machine's own.
    bridge: "none",
    iptables: false,
    ip6tables: false,
    "ip-forward": false,
    "ip-masq": false,
    "shutdown-timeout": 2,
    runtimes: { runsc: { path: "runsc", runtimeArgs: ["--network=none"] } },
  };
  writeFileSync(join(dir, "daemon.json"), JSON.stringify(config));
  return {
    prepare: [
      '[ ! -e /sys/class/net/docker0 ] || { echo "another Docker owns docker0"; exit 1; }',
      ...["/etc/docker", "/opt/containerd"].filter(existsSync).map((path) => `mount -t tmpfs tmpfs ${path}`),
    ],
    argv: ["dockerd", "--config-file", join(dir, "daemon.json")],
    env: {},
  };
}

export function podman(dir: string, socket: string): Launch {
  return {
    prepare: [],
    argv: ["podman", "system", "service", "--time", "0", `unix://${socket}`],
    // A proxy with a password, which must never show up in a container. Nothing listens there.
    env: { ...podmanEnv(dir, 'runtime = "runc"'), ftp_proxy: "http://user:canary@127.0.0.1:1" },
  };
}

/** The user exists only in the engine's mount namespace. */
export function rootlessPodman(dir: string, socket: string): Launch {
  const { argv, env } = podman(dir, socket);
  const accounts = {
    passwd: `rig:x:${ROOTLESS_UID}:${ROOTLESS_UID}::${dir}:/bin/sh`,
    group: `rig:x:${ROOTLESS_UID}:`,
    subuid: "rig:900000:65536",
    subgid: "rig:900000:65536",
  };
  for (const [name, line] of Object.entries(accounts)) {
    writeFileSync(join(dir, name), `${readFileSync(`/etc/${name}`, "utf8")}${line}\n`);
  }
  mkdirSync(join(dir, "xdg"), { mode: 0o700 });
  for (const path of [dir, join(dir, "xdg")]) chownSync(path, ROOTLESS_UID, ROOTLESS_UID);
  return {
    prepare: Object.keys(accounts).map((name) => `mount --bind "${join(dir, name)}" /etc/${name}`),
    argv: ["setpriv", `--reuid=${ROOTLESS_UID}`, `--regid=${ROOTLESS_UID}`, "--clear-groups", ...argv],
    env: { ...env, USER: "rig", XDG_RUNTIME_DIR: join(dir, "xdg") },
  };
}

/** The variables that keep a Podman's state under `dir`. */
export function podmanEnv(dir: string, ...engineSettings: string[]): Record<string, string> {
  const engine = ['cgroup_manager = "cgroupfs"', 'events_logger = "file"', `tmp_dir = "${dir}/tmp"`, ...engineSettings];
  const network = `network_config_dir = "${dir}/networks"`;
  const storage = ['driver = "overlay"', `graphroot = "${dir}/data"`, `runroot = "${dir}/run"`];
  writeFileSync(join(dir, "containers.conf"), ["[network]", network, "[engine]", ...engine, ""].join("\n"));
  writeFileSync(join(dir, "storage.conf"), ["[storage]", ...storage, ""].join("\n"));
  return {
    HOME: dir,
    TMPDIR: dir,
    CONTAINERS_CONF: join(dir, "containers.conf"),
    CONTAINERS_STORAGE_CONF: join(dir, "storage.conf"),
  };
}
