// What every Pod is asked to be. It passes the `restricted` Pod Security profile.

import type { V1Pod, V1PodSpec, V1Secret, V1Volume } from "@kubernetes/client-node";
import { type Gap, type Limits, type StagedFile, StartError } from "../sandbox.js";

export const CONTAINER = "worker";

const USER = 65_532;
const MAX_SECRET_BYTES = 2 ** 20;

/** The last resort. A worker's clock stops while it waits for a model, so its budget is no bound on its Pod's life. */
const DEADLINE_S = 24 * 3600;

/** A worker mostly waits for a model, so it reserves a small part of the CPU that it may use. */
const RESERVED_CPU_SHARE = 0.1;

export interface Order {
  image: string;
  /** The NetworkPolicy in deploy/ seals a worker, and lets canaries reach each other. */
  role: "worker" | "canary";
  /** What Node is started with. */
  args: string[];
  limits: Pick<Limits, "memory_mb" | "cpus" | "scratch_mb">;
  files: readonly StagedFile[];
  /** The image is built on one of the user's own. */
  custom?: boolean;
}

export interface Placement {
  runtime?: string;
  offline?: boolean;
}

/** `name` is that of the Pod, and of the Secret that holds its files. */
export function podSpec(name: string, order: Order, { runtime, offline }: Placement): V1PodSpec {
  const { memory_mb, cpus, scratch_mb } = order.limits;
  const millicores = (count: number) => `${Math.ceil(count * 1000)}m`;
  return {
    restartPolicy: "Never",
    activeDeadlineSeconds: DEADLINE_S,
    terminationGracePeriodSeconds: 1,
    runtimeClassName: runtime,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    dnsPolicy: "None",
    dnsConfig: { nameservers: ["127.0.0.1"] },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      seccompProfile: { type: "RuntimeDefault" },
    },
    containers: [
      {
        name: CONTAINER,
        image: order.image,
        imagePullPolicy: offline ? "Never" : undefined,
        // gVisor cannot start a program that it may not read.
        command: [/runsc|gvisor/.test(runtime ?? "") ? "node" : "/porthole/node", ...order.args],
        // An image's NODE_OPTIONS could load code into the worker, or open its debugger.
        env: order.custom ? [{ name: "NODE_OPTIONS", value: "" }] : [],
        workingDir: "/slice",
        stdin: true,
        stdinOnce: true,
        // The kubelet always mounts a writable file of the node's here. The worker may not enter this folder.
        terminationMessagePath: "/porthole/closed/termination-log",
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ["ALL"] },
        },
        resources: {
          limits: { memory: `${memory_mb}Mi`, cpu: millicores(cpus) },
          requests: { memory: `${memory_mb}Mi`, cpu: millicores(cpus * RESERVED_CPU_SHARE) },
        },
        volumeMounts: [
          // A Secret's volume is made of links into a hidden folder. A path within it holds plain files.
          { name: "slice", mountPath: "/slice", subPath: "slice", readOnly: true },
          { name: "scratch", mountPath: "/tmp" },
          { name: "shared-memory", mountPath: "/dev/shm" },
        ],
      },
    ],
    volumes: [
      { name: "slice", ...windowVolume(name, order.files) },
      { name: "scratch", emptyDir: { medium: "Memory", sizeLimit: `${scratch_mb}Mi` } },
      { name: "shared-memory", emptyDir: { medium: "Memory", sizeLimit: "256Ki" } },
    ],
  };
}

function windowVolume(secretName: string, files: readonly StagedFile[]): Omit<V1Volume, "name"> {
  if (files.length === 0) return { emptyDir: { medium: "Memory", sizeLimit: "4Ki" } };
  const items = files.map(({ name, executable }, index) => ({
    key: String(index),
    path: `slice/${name}`,
    mode: executable ? 0o555 : 0o444,
  }));
  return { secret: { secretName, items } };
}

/** Unlike a ConfigMap, a Secret stays off the node's disk, and out of what viewers and the usual audit logs see. */
export function windowSecret(files: readonly StagedFile[]): V1Secret | undefined {
  const size = files.reduce((sum, { bytes }) => sum + bytes.length, 0);
  if (size > MAX_SECRET_BYTES) {
    const why = `the window has ${size} bytes, and a volume on Kubernetes holds ${MAX_SECRET_BYTES}`;
    throw new StartError("window-too-large", `${why}: make the slices smaller, or use --backend engine`);
  }
  if (files.length === 0) return undefined;
  return { immutable: true, data: Object.fromEntries(files.map(({ bytes }, key) => [key, bytes.toString("base64")])) };
}

/** Admission webhooks may change a Pod. These are the changes that the worker would not notice from inside. */
export function additions({ spec }: V1Pod): Gap[] {
  const [own, ...others] = [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].sort(
    (a, b) => Number(b.name === CONTAINER) - Number(a.name === CONTAINER),
  );
  const mounts = (own?.volumeMounts ?? []).filter(({ mountPath }) => !/^\/(slice|tmp|dev\/shm)$/.test(mountPath));
  return [
    ...mounts.map(({ mountPath }): Gap => ({ guard: "filesystem", cause: `the cluster mounted ${mountPath}` })),
    ...others.map(({ name }): Gap => ({ guard: "network", cause: `the cluster added the container ${name}` })),
  ];
}
