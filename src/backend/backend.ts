import type { Readable, Writable } from "node:stream";
import type { LayeredImages } from "./layers.js";

/** Where every image has the worker. */
export const WORKER = "/porthole/worker.cjs";

/** The unit of the limits. */
export const MB: number = 2 ** 20;

/** Where workers run. A backend is whatever passes the conformance suite in tests/conformance. */
export interface Backend {
  /** For people, such as "Docker 20.10.24". */
  readonly name: string;
  /** Whether a container on the host network shares this machine's loopback. */
  readonly sharesHostNetwork: boolean;
  /** Makes the worker image ready, and gives its id. `name` is "toolchain", the user's own, or from `asService`. */
  image(name?: string): Promise<string>;
  start(spec: BoxSpec, files: readonly StagedFile[]): Promise<Box>;
  /** Starts a box before its window is known, on a backend that can fill the mount later. */
  startAhead?(spec: BoxSpec): Promise<EmptyBox>;
  /**
   * Starts a box for an exact tree. `folder` is a staging folder, which may still be filling. It stays the caller's,
   * and outlives the box.
   */
  startOnFolder(spec: BoxSpec, folder: string): Promise<FolderBox>;
  /**
   * Waits for a sign of life from the backend, and rejects with a PortholeError if it has frozen. Ask before a worker
   * is blamed for its silence or its end.
   */
  checkHealth?(): Promise<void>;
  /** Whether the boxes that are running keep this process alive, as they do at first. */
  hold?(isHeld: boolean): void;
  /** Destroys every box that is left, and stops whatever was started for the run. */
  close(): Promise<void>;
}

export interface BackendOptions {
  /** Containers carry it as the label `porthole.run`. */
  runId: string;
  env: NodeJS.ProcessEnv;
  /** Never ask a registry for a base image. */
  offline?: boolean;
  /** An OCI runtime such as `runsc`, or a RuntimeClass. */
  runtime?: string;
  layeredImages?: LayeredImages;
  signal?: AbortSignal;
  /** Tells the operator of a slow step, such as a build. */
  onProgress?(message: string): void;
}

export interface BoxSpec {
  /** An id from `Backend.image`. */
  image: string;
  network: "host" | "none";
  limits: Limits;
  /** It is removed as soon as it ends, even if its lead has died. Why it ended may then not be known. */
  removesItself?: boolean;
  /** Names for /etc/hosts, each with a loopback address. With them, the container may also listen on ports below 1024. */
  hostNames?: Record<string, string>;
}

export interface Limits {
  memory_mb: number;
  cpus: number;
  processes: number;
  open_files: number;
  /** The size of /tmp, the worker's scratch directory. */
  scratch_mb: number;
  /** The size of /workspace. With it, the worker also has a home folder of `scratch_mb` at /home/worker. */
  workspace_mb?: number;
  /** For a service, the size of /run and of /var/tmp. */
  service_mb?: number;
}

/** A file under /slice. */
export interface StagedFile {
  /** A relative path that the lead made: segments of letters, digits and `._@+-`, and none that is `.` or `..`. */
  name: string;
  bytes: Buffer;
  executable: boolean;
}

/** One container with the worker running in it. It serves one attempt. */
export interface Box {
  readonly id: string;
  readonly stdin: Writable;
  /** Both apply back-pressure, and end, without an error, when the container ends or its connection drops. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** What the backend says that it applied, read back after the start. It goes into the run's record. */
  readonly settings: Record<string, unknown>;
  /** Where that falls short of the spec. */
  readonly gaps: readonly Gap[];
  /** Guards that do not show from inside, and that the backend has tested itself. For these, `gaps` says it all. */
  readonly tested?: readonly Guard[];
  /** Why the container ended, in the backend's own words. Ask once `stdout` has ended. It never rejects. */
  exit(): Promise<Exit>;
  /** Kills and removes the container and its window. It is idempotent, and never rejects. */
  destroy(): Promise<void>;
}

export interface EmptyBox extends Box {
  fill(files: readonly StagedFile[]): Promise<void>;
}

export interface FolderBox extends Box {
  /** Whether /slice is the folder. A backend that cannot see this machine's files leaves /slice empty. */
  readonly mountsFolder: boolean;
}

export const GUARDS = [
  "memory",
  "cpu",
  "processes",
  "open-files",
  "network",
  "filesystem",
  "privileges",
  "environment",
] as const;

export type Guard = (typeof GUARDS)[number];

/** A part of the isolation that is not in force. */
export interface Gap {
  guard: Guard;
  cause: string;
}

export interface Exit {
  cause: "exited" | "out-of-memory" | "evicted" | "connection-lost";
  code: number | null;
}

/** One box could not start, and another try may work. A fault that would stop every box is a PortholeError. */
export class StartError extends Error {
  constructor(
    readonly kind: "start-failed" | "quota-full" | "unschedulable" | "throttled" | "evicted" | "window-too-large",
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
