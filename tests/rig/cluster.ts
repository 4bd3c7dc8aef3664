// A real one-node cluster for tests, in network, mount and PID namespaces of its own. Its API server is reached through
// a socket in its folder. Needs root, and the programs that scripts/test-kubernetes.mjs puts on PATH.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { kubeconfig, NODE_IP, writeClusterFiles } from "./cluster-files.js";
import { forward } from "./cluster-forward.js";

export interface TestCluster {
  /** It holds admin.conf, and each program's log. */
  dir: string;
  port: number;
}

/** The kubelet sets these for the whole machine, so it is given plain files in their place. */
const SETTINGS =
  "vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops kernel/keys/root_maxkeys kernel/keys/root_maxbytes";

/** The PID namespace's first process. When it exits, so does everything in the cluster. */
const INSIDE = `
  set -e
  for path in /run /var/lib /var/log; do mount -t tmpfs tmpfs $path; done
  for name in ${SETTINGS}; do
    [ -e /proc/sys/$name ] || continue
    cat /proc/sys/$name > /run/\${name##*/}
    mount --bind /run/\${name##*/} /proc/sys/$name
  done
  ip link set lo up
  ip link add node type bridge
  ip address add ${NODE_IP}/32 dev node
  ip link set node up
  "$@"
  exit`;

/** Cgroups belong to the machine. The Pods' are under one of the cluster's own, which is removed afterwards. */
const OUTSIDE = `
  name=$1; shift
  roots=$(awk '$3 ~ /^cgroup2?$/ { print $2 }' /proc/self/mounts)
  for root in $roots; do
    mkdir -p $root/$name
    for set in cpuset.cpus cpuset.mems; do [ ! -e $root/$set ] || cat $root/$set > $root/$name/$set; done
  done
  unshare --net --mount --pid --fork --mount-proc "$@"
  for root in $roots; do find $root/$name -depth -type d -exec rmdir {} +; done`;

/** `addImages` writes tar files into the folder that it is given. */
export async function startCluster(addImages: (dir: string) => Promise<void>) {
  const dir = mkdtempSync(join(tmpdir(), "porthole-cluster-"));
  const api = await forward({ host: "127.0.0.1", port: 0 }, { path: join(dir, "api.sock") });
  const cluster: TestCluster = { dir, port: api.port };
  let end = async () => {};
  const stop = async () => {
    api.close();
    await end();
    await rm(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  try {
    writeFileSync(join(dir, "admin.conf"), kubeconfig(dir, api.port, writeClusterFiles(dir)));
    await addImages(dir);
    const node = [process.execPath, "--import=tsx", fileURLToPath(new URL("cluster-node.ts", import.meta.url)), dir];
    const child = spawn("sh", ["-c", OUTSIDE, "sh", basename(dir), "sh", "-c", INSIDE, "sh", ...node], {
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, HOME: dir },
      stdio: ["pipe", "inherit", "inherit"],
      detached: true,
    });
    const exited = once(child, "exit");
    end = async () => {
      child.stdin.destroy();
      await exited;
    };
    for (const deadline = Date.now() + 180_000; !(await isReady(cluster)); await sleep(1000)) {
      if (child.exitCode !== null || Date.now() > deadline) throw new Error(`The cluster did not start:\n${logs(dir)}`);
    }
    return { ...cluster, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Runs as the cluster's administrator. */
export async function kubectl({ dir }: TestCluster, args: string[], input = ""): Promise<string> {
  const own = [`--kubeconfig=${dir}/admin.conf`, `--cache-dir=${dir}/kubectl`];
  const running = promisify(execFile)("kubectl", [...own, ...args]);
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** Whether NetworkPolicy has any effect. At first it has none. */
export async function setEnforcing({ dir }: TestCluster, on: boolean): Promise<void> {
  await (on ? writeFile(join(dir, "enforce"), "") : rm(join(dir, "enforce"), { force: true }));
  while (readFileSync(join(dir, "enforcing"), "utf8") !== String(on)) await sleep(100);
}

async function isReady(cluster: TestCluster): Promise<boolean> {
  const state = 'jsonpath={.status.conditions[?(@.type=="Ready")].status}{.spec.taints}';
  return (await kubectl(cluster, ["get", "node", "rig", "--output", state]).catch(() => "")) === "True";
}

function logs(dir: string): string {
  const names = readdirSync(dir).filter((name) => name.endsWith(".log"));
  return names.map((name) => `${name}: …${readFileSync(join(dir, name), "utf8").slice(-1000)}`).join("\n");
}
