// Runs tests/kubernetes on a real one-node cluster, which tests/rig sets up and takes down. Arguments go to vitest.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { bootstrap, run } from "./bootstrap.mjs";

const RELEASE = "1.34";
const DEBIAN_PACKAGES =
  "docker.io containerd containernetworking-plugins iptables iproute2 openssl busybox-static postgresql redis-tools";

await bootstrap(async ({ env }, args) => {
  const { PortholeError } = await import("../dist/contract/errors.js");
  const { cacheHome } = await import("../dist/host/home.js");
  const { findProgram } = await import("../dist/host/programs.js");
  const prefix = join(cacheHome(env), `kubernetes-${RELEASE}`);
  const PATH = [env.PATH, join(prefix, "bin"), "/usr/sbin"].join(delimiter);
  const lacking = (...names) => names.filter((name) => !findProgram(name, PATH));
  const refuse = (lack, remedy) => new PortholeError("engine", `The test cluster needs ${lack}.`, remedy);

  if (process.platform !== "linux" || process.getuid() !== 0) throw refuse("root on Linux", "Use a throwaway machine.");
  const missing = lacking(
    "dockerd",
    "containerd",
    "ctr",
    "iptables-restore",
    "ip",
    "openssl",
    "busybox",
    "redis-check-rdb",
  );
  missing.push(...["/usr/lib/cni/ptp", "/usr/lib/postgresql"].filter((path) => !existsSync(path)));
  if (missing.length > 0) throw refuse(missing.join(", "), `On Debian: apt-get install ${DEBIAN_PACKAGES}`);

  const parts = lacking("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl");
  if (parts.length > 0) {
    if (lacking("micromamba").length > 0) throw refuse(parts.join(", "), "Install them, or micromamba to fetch them.");
    const packages = ["etcd", ...["server", "node", "client"].map((part) => `kubernetes-${part}=${RELEASE}`)];
    const status = await run([
      "micromamba",
      "create",
      "--yes",
      "--quiet",
      "-p",
      prefix,
      "-c",
      "conda-forge",
      ...packages,
    ]);
    if (status !== 0) return status;
  }
  return run([process.execPath, "node_modules/vitest/vitest.mjs", "run", "--project", "kubernetes", ...args], {
    env: { ...env, PATH, PORTHOLE_TEST_KUBERNETES: "1" },
  });
});
