// The guest's Debian 13: cgroup v2, systemd, Docker and Podman. It takes minutes to make, so it is kept between runs.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../src/contract/protocol.js";
import { cacheHome } from "../../src/host/home.js";
import { debianPackages } from "../../src/setup/engine-install.js";

const SYSTEM = `
  systemd-sysv udev dbus libpam-systemd kmod linux-image-cloud-amd64 initramfs-tools login passwd procps iproute2
  docker.io docker-cli apparmor iptables nftables crun libstdc++6 strace`;

/** Podman gets what set-up would install and no more, so that a package that set-up lacks shows here. */
const PACKAGES = [
  ...SYSTEM.trim().split(/\s+/),
  ...debianPackages(true, false).map((name) => /\((.*)\)/.exec(name)?.[1] ?? name),
].join();

/** Runs whatever the second disk brings, and powers off. */
const UNIT = `
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Type=oneshot
ExecStart=/bin/sh -c "mount -o ro /dev/vdb /mnt && /mnt/run"
StandardOutput=tty
StandardError=tty
TTYPath=/dev/ttyS0
[Install]
WantedBy=multi-user.target`;

const HOOKS = [
  'chroot "$1" useradd --create-home tester',
  'printf %s "$UNIT" > "$1/etc/systemd/system/guest.service"',
  'chroot "$1" systemctl enable guest.service',
  'chroot "$1" systemctl disable docker.service docker.socket containerd.service podman.socket podman.service',
  'chroot "$1" systemctl mask serial-getty@ttyS0.service',
  'echo guest > "$1/etc/hostname"; echo "127.0.0.1 localhost guest" > "$1/etc/hosts"',
  'cp "$1"/boot/vmlinuz-* "$1/../kernel"; cp "$1"/boot/initrd.img-* "$1/../initrd"',
];

/** Gives a folder that holds `kernel`, `initrd` and `disk`. */
export function guestSystem(env: NodeJS.ProcessEnv): string {
  const folder = join(cacheHome(env), `guest-${sha256([PACKAGES, UNIT, ...HOOKS].join()).slice(0, 16)}`);
  if (existsSync(folder)) return folder;

  console.error("Building the guest's system");
  const partial = `${folder}.partial`;
  const root = join(partial, "root");
  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env: { ...env, UNIT }, stdio: ["ignore", 2, 2] });
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  // A mount namespace of its own, so that a build that is cut short leaves no /dev or /proc mounted in the folder.
  run(
    "unshare",
    ...["--mount", "mmdebstrap", "--quiet", "--variant=apt", `--include=${PACKAGES}`],
    ...HOOKS.map((hook) => `--customize-hook=${hook}`),
    ...["trixie", root],
  );
  run("mke2fs", "-q", "-t", "ext4", "-d", root, join(partial, "disk"), "12G");
  rmSync(root, { recursive: true });
  renameSync(partial, folder);
  return folder;
}
