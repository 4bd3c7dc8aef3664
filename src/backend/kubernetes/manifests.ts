// What every Pod is asked to be. It passes the `restricted` Pod Security profile.

import type { V1Pod, V1PodSpec, V1Secret, V1Volume } from "@kubernetes/client-node";
import { HOME, WORKSPACE } from "../../contract/protocol.js";
import { type BoxSpec, type Gap, type Limits, type StagedFile, StartError } from "../backend.js";
import {
  LOWEST_PORT_SYSCTL,
  nodeCommand,
  SERVICE_MOUNTS,
  sharedMemoryKb,
  USER,
  writableFolders,
} from "../container.js";

export const CONTAINER = "worker";

const OWN_FOLDERS = ["/tmp", "/dev/shm", WORKSPACE, HOME, ...SERVICE_MOUNTS];
const MAX_SECRET_BYTES = 2 ** 20;

/** The last resort. A worker's clock stops while it waits for a model, so its budget is no bound on its Pod's life. */
const DEADLINE_S = 24 * 3600;

/** A worker mostly waits for a model, so it reserves a small part of the CPU that it may use. */
const RESERVED_CPU_SHARE = 0.1;

const ARCHITECTURE_LABEL = "kubernetes.io/arch";

export interface PodImage {
  /** What Pods ask for. */
  image: string;
  /** The nodes that it runs on, such as "arm64". */
  architecture?: string | undefined;
}

export interface Order extends PodImage, Pick<BoxSpec, "hostNames"> {
  /** The NetworkPolicy in deploy/ seals a worker, and lets canaries reach each other. */
  role: "worker" | "canary";
  /** What Node is started with. */
  args: string[];
  limits: Omit<Limits, "processes">;
  files: readonly StagedFile[];
}

export interface Placement {
  runtime?: string;
  offline?: boolean;
}

/** `name` is that of the Pod, and of the Secret that holds its files. */
export function podSpec(name: string, order: Order, { runtime, offline }: Placement): V1PodSpec {
  const { memory_mb, cpus } = order.limits;
  const { architecture } = order;
  const folders = writableFolders(order.limits);
  const millicores = (count: number) => `${Math.ceil(count * 1000)}m`;
  return {
    restartPolicy: "Never",
    activeDeadlineSeconds: DEADLINE_S,
    terminationGracePeriodSeconds: 1,
    runtimeClassName: runtime,
    nodeSelector: { "kubernetes.io/os": "linux", ...(architecture && { [ARCHITECTURE_LABEL]: architecture }) },
    // GKE keeps Pods off its Arm nodes unless they say that they can run there.
    tolerations: architecture === "arm64" ? [{ key: ARCHITECTURE_LABEL, value: architecture }] : undefined,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    dnsPolicy: "None",
    dnsConfig: { nameservers: ["127.0.0.1"] },
    hostAliases: order.hostNames && Object.entries(order.hostNames).map(([name, ip]) => ({ ip, hostnames: [name] })),
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER,
      runAsGroup: USER,
      seccompProfile: { type: "RuntimeDefault" },
      sysctls: order.hostNames && [{ name: LOWEST_PORT_SYSCTL, value: "0" }],
    },
    containers: [
      {
        name: CONTAINER,
        image: order.image,
        imagePullPolicy: offline ? "Never" : undefined,
        command: [...nodeCommand(order.limits, /runsc|gvisor/.test(runtime ?? "")), ...order.args],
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
          ...folders.map(({ name, path }) => ({ name, mountPath: path })),
          { name: "shared-memory", mountPath: "/dev/shm" },
        ],
      },
    ],
    volumes: [
      { name: "slice", ...windowVolume(name, order.files) },
      ...folders.map(({ name, size_mb }) => ({ name, emptyDir: { medium: "Memory", sizeLimit: `${size_mb}Mi` } })),
      { name: "shared-memory", emptyDir: { medium: "Memory", sizeLimit: `${sharedMemoryKb(order.limits)}Ki` } },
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
  const inMemory = (spec?.volumes ?? [])
    .filter(({ emptyDir }) => emptyDir?.medium === "Memory")
    .map(({ name }) => name);
  const mounts = (own?.volumeMounts ?? []).filter(
    ({ name, mountPath }) => mountPath !== "/slice" && !(OWN_FOLDERS.includes(mountPath) && inMemory.includes(name)),
  );
  return [
    ...mounts.map(({ mountPath }): Gap => ({ guard: "filesystem", cause: `the cluster mounted ${mountPath}` })),
    ...others.map(({ name }): Gap => ({ guard: "network", cause: `the cluster added the container ${name}` })),
  ];
}
