// The Kubernetes backend: one Pod for each attempt.

import { setMaxListeners } from "node:events";
import { PortholeError } from "../../contract/errors.js";
import { ownerId } from "../../host/owner.js";
import { stagingRoot, sweepFolders } from "../../host/staging.js";
import type { Backend, BackendOptions, Box, BoxSpec, FolderBox, Gap, Guard, StagedFile } from "../backend.js";
import type { Overrides } from "../engine/recipe.js";
import { Cluster } from "./cluster.js";
import { findTarget } from "./config.js";
import { gatedWorker, passGate } from "./gate.js";
import { inspectImage, referenceFor, type WorkerImage } from "./images.js";
import { type Launched, Launcher, type LauncherOptions } from "./launcher.js";
import { additions, CONTAINER } from "./manifests.js";
import { attainableLimit, testProcessLimit } from "./process-limit.js";
import { Seal } from "./seal.js";
import { containerOf } from "./status.js";

/** These are up to the cluster's plugin and its kubelets, and do not show from inside. */
const TESTED: readonly Guard[] = ["network", "processes"];

export interface KubernetesOptions extends BackendOptions, Overrides, Pick<LauncherOptions, "patienceMs"> {
  kubernetes: { context?: string; namespace?: string; image?: string };
}

export async function openKubernetes(options: KubernetesOptions): Promise<Backend> {
  const { image } = options.kubernetes;
  if (!image) {
    throw new PortholeError(
      "usage",
      "--backend kubernetes needs a worker image that the cluster can pull.",
      "Run `porthole image build --tag REGISTRY/porthole-worker:TAG`, push it, and pass that name as --kube-image.",
    );
  }
  void sweepFolders(stagingRoot(options.env), ownerId());
  const stop = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stop.signal]) : stop.signal;
  setMaxListeners(0, signal);
  const cluster = new Cluster(findTarget(options.env, options.kubernetes), signal);
  const name = `Kubernetes ${await cluster.version()}`;
  return new KubernetesBackend(name, new Launcher(cluster, { ...options, signal }), { ...options, image }, stop);
}

class KubernetesBackend implements Backend {
  readonly sharesHostNetwork = false;
  readonly #images = new Map<string, WorkerImage>();
  /** By the process limit that was asked for. */
  readonly #trials = new Map<number, Promise<Gap[]>>();
  readonly #seal: Seal;

  constructor(
    readonly name: string,
    private readonly launcher: Launcher,
    private readonly options: KubernetesOptions & { image: string },
    private readonly stop: AbortController,
  ) {
    this.#seal = new Seal(launcher);
  }

  async image(name?: string): Promise<string> {
    const reference = referenceFor(this.options.image, name);
    this.options.onProgress?.(`Checking ${reference} in the cluster`);
    const image = await inspectImage(this.launcher, reference, name, this.options);
    this.#images.set(image.id, image);
    return image.id;
  }

  async start({ image: id, network, limits, hostNames }: BoxSpec, files: readonly StagedFile[]): Promise<Box> {
    if (network === "host") {
      const remedy = "Leave --network out: on Kubernetes, model calls go through the relay.";
      throw new PortholeError("usage", "A worker's Pod cannot use the host network.", remedy);
    }
    const image = this.#images.get(id);
    if (!image) throw new Error(`${id} did not come from this backend's image()`);
    const process_limit = attainableLimit(limits.processes, this.name);
    const processGaps = await this.#testProcesses(image, process_limit);
    const proof = await this.#seal.prepare(image);
    const order = { ...image, role: "worker" as const, args: gatedWorker(), limits, hostNames, files };
    const launched = await this.launcher.launch(order);
    const { stdout, gaps } = await passGate(launched, proof);
    const { pod, ...box } = launched;
    const settings = { ...settingsOf(pod), process_limit };
    return { ...box, stdout, settings, gaps: [...gaps, ...processGaps, ...additions(pod)], tested: TESTED };
  }

  async startOnFolder(spec: BoxSpec): Promise<FolderBox> {
    return { ...(await this.start(spec, [])), mountsFolder: false };
  }

  hold(isHeld: boolean): void {
    this.launcher.hold(isHeld);
  }

  close(): Promise<void> {
    this.stop.abort();
    return this.launcher.close();
  }

  #testProcesses(image: WorkerImage, processes: number): Promise<Gap[]> {
    let trial = this.#trials.get(processes);
    if (!trial) {
      this.options.onProgress?.(`Testing the cluster's network policy, and its limit of ${processes} processes`);
      trial = testProcessLimit(this.launcher, image, processes);
      this.#trials.set(processes, trial);
    }
    return trial;
  }
}

function settingsOf(pod: Launched["pod"]): Record<string, unknown> {
  const container = pod.spec?.containers.find(({ name }) => name === CONTAINER);
  return {
    namespace: pod.metadata?.namespace,
    pod: pod.metadata?.name,
    node: pod.spec?.nodeName,
    image: container?.image,
    image_digest: containerOf(pod)?.imageID,
    runtime_class: pod.spec?.runtimeClassName ?? null,
    user: pod.spec?.securityContext?.runAsUser,
    read_only_root: container?.securityContext?.readOnlyRootFilesystem,
    dropped_capabilities: container?.securityContext?.capabilities?.drop,
    seccomp: pod.spec?.securityContext?.seccompProfile?.type,
    service_account_token: pod.spec?.automountServiceAccountToken,
    limits: container?.resources?.limits,
    deadline_s: pod.spec?.activeDeadlineSeconds,
  };
}
