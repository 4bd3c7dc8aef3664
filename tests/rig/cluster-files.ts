// The credentials and configuration of a one-node cluster, all in one folder.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

/** These addresses exist only in the cluster's own network namespace. */
export const NODE_IP = "10.77.0.1";
export const API_PORT = 6443;
export const REGISTRY_PORT = 5000;

export const WORKER_IMAGE = "localhost/porthole-worker:test";
export const PAUSE_IMAGE = "localhost/pause:1";
export const POD_PIDS_LIMIT = 128;

export function kubeconfig(dir: string, port: number, token: string, namespace?: string): string {
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": join(dir, "tls.crt") };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "rig", cluster }],
    users: [{ name: "rig", user: { token } }],
    contexts: [{ name: "rig", context: { cluster: "rig", user: "rig", namespace } }],
    "current-context": "rig",
  });
}

/** Gives the administrator's token. */
export function writeClusterFiles(dir: string): string {
  const write = (name: string, content: string | object) =>
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
  const token = randomBytes(16).toString("hex");
  const request = "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=rig -addext";
  execFileSync("openssl", [...request.split(" "), "subjectAltName=IP:127.0.0.1"], { cwd: dir, stdio: "ignore" });
  write("tokens.csv", `${token},admin,admin,system:masters\n`);
  write("inner.conf", kubeconfig(dir, API_PORT, token));

  mkdirSync(join(dir, "cni"));
  const ipam = { type: "host-local", subnet: "10.78.0.0/16", routes: [{ dst: "0.0.0.0/0" }] };
  write("cni/pods.conflist", { cniVersion: "0.4.0", name: "pods", plugins: [{ type: "ptp", ipam }] });
  write(
    "containerd.toml",
    `version = 2
    root = "${dir}/containerd"
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${PAUSE_IMAGE}"
    restrict_oom_score_adj = true
    disable_apparmor = true
    cni = { bin_dir = "/usr/lib/cni", conf_dir = "${dir}/cni" }`,
  );
  write("kubelet.json", {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    cgroupDriver: "cgroupfs",
    cgroupRoot: `/${basename(dir)}`,
    podPidsLimit: POD_PIDS_LIMIT,
    oomScoreAdj: 0,
    failSwapOn: false,
    makeIPTablesUtilChains: false,
    imageGCHighThresholdPercent: 100,
    evictionHard: { "memory.available": "1Mi" },
    volumePluginDir: join(dir, "volume-plugins"),
    featureGates: { KubeletInUserNamespace: true },
  });
  writePauseImage(dir);
  return token;
}

/** Each program's command line, in the order in which they start. */
export function commands(dir: string): string[][] {
  const client = `--kubeconfig=${dir}/inner.conf`;
  const alone = [client, "--leader-elect=false", "--secure-port=0"];
  return [
    ["etcd", `--data-dir=${dir}/etcd`, "--unsafe-no-fsync", "--log-level=warn"],
    ["containerd", `--config=${dir}/containerd.toml`],
    [
      "kube-apiserver",
      "--etcd-servers=http://127.0.0.1:2379",
      `--advertise-address=${NODE_IP}`,
      `--secure-port=${API_PORT}`,
      `--tls-cert-file=${dir}/tls.crt`,
      `--tls-private-key-file=${dir}/tls.key`,
      `--token-auth-file=${dir}/tokens.csv`,
      "--authorization-mode=RBAC",
      "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
      "--service-account-issuer=rig",
      `--service-account-key-file=${dir}/tls.crt`,
      `--service-account-signing-key-file=${dir}/tls.key`,
      "--service-cluster-ip-range=10.79.0.0/24",
      "--kubelet-preferred-address-types=InternalIP",
    ],
    ["kube-controller-manager", ...alone, `--flex-volume-plugin-dir=${dir}/volume-plugins`],
    ["kube-scheduler", ...alone],
    [
      "kubelet",
      client,
      `--config=${dir}/kubelet.json`,
      `--root-dir=${dir}/kubelet`,
      `--node-ip=${NODE_IP}`,
      "--hostname-override=rig",
    ],
  ];
}

/** What holds a Pod's namespaces open: a static BusyBox that sleeps, in the format of `docker save`. */
function writePauseImage(dir: string): void {
  const cwd = join(dir, "pause");
  mkdirSync(cwd);
  execFileSync("tar", ["-cf", "layer.tar", "-C", "/bin", "busybox"], { cwd });
  const layer = `sha256:${execFileSync("sha256sum", ["layer.tar"], { cwd }).toString().slice(0, 64)}`;
  const image = {
    os: "linux",
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    config: { Entrypoint: ["/busybox", "sleep", "100000"] },
    rootfs: { type: "layers", diff_ids: [layer] },
  };
  const manifest = [{ Config: "image.json", RepoTags: [PAUSE_IMAGE], Layers: ["layer.tar"] }];
  writeFileSync(join(cwd, "image.json"), JSON.stringify(image));
  writeFileSync(join(cwd, "manifest.json"), JSON.stringify(manifest));
  execFileSync("tar", ["-cf", "../pause.tar", "."], { cwd });
}
