// Runs once, as root, while the worker image is built.
const fs = require("node:fs");

if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(`the image has Node ${process.versions.node}`);
  process.exit(1);
}

// A process that starts from a file which it may not read is not dumpable: a command under the same user can neither
// trace the worker nor open its stdin and stdout through /proc. The copy stays beside the original to find its libraries.
const sealed = `${process.execPath}-sealed`;
fs.copyFileSync(process.execPath, sealed);
fs.chownSync(sealed, 0, 0);
fs.chmodSync(sealed, 0o711);
fs.rmSync("/porthole/node", { force: true });
fs.symlinkSync(sealed, "/porthole/node");

// runc gives a tmpfs the mode of the folder that it covers, whatever the mount's options say.
for (const [folder, mode] of Object.entries({ "/slice": 0o755, "/tmp": 0o1777 })) {
  fs.mkdirSync(folder, { recursive: true });
  fs.chmodSync(folder, mode);
}

// Kubernetes mounts a writable file of no set size into every container. In here, the worker cannot reach it.
fs.mkdirSync("/porthole/closed", { recursive: true });
fs.chmodSync("/porthole/closed", 0o700);
