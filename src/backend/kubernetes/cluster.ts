import { setTimeout as sleep } from "node:timers/promises";
import {
  ApiException,
  BatchV1Api,
  type ConfigurationOptions,
  CoreV1Api,
  Observable,
  type V1Pod,
  VersionApi,
} from "@kubernetes/client-node";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { isRecord, parseJson } from "../../contract/json.js";
import { clip, printable } from "../../contract/text.js";
import { StartError } from "../backend.js";
import type { Target } from "./config.js";

export const REQUEST_MS = 20_000;

const MAX_THROTTLED_TRIES = 4;
const MAX_RETRY_AFTER_S = 60;

/** One namespace of one API server. */
export class Cluster {
  readonly core: CoreV1Api;
  readonly batch: BatchV1Api;
  readonly namespace: string;
  /** When the server said that it would take requests again. All of them wait for it, not only the refused one. */
  #quietUntil = 0;

  constructor(
    readonly target: Target,
    private readonly signal: AbortSignal,
  ) {
    this.core = target.config.makeApiClient(CoreV1Api);
    this.batch = target.config.makeApiClient(BatchV1Api);
    this.namespace = target.namespace;
  }

  /**
   * Gives a request a time limit, and repeats it when it is throttled or its credentials are stale. The run's end cuts a wait short but never a
   * request, so that what was created is known, and removals still go out.
   */
  async call<T>(request: (options: ConfigurationOptions) => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      const waitMs = this.#quietUntil - Date.now();
      if (waitMs > 0) await sleep(waitMs, undefined, { signal: this.signal }).catch(() => {});
      const { credentials } = this.target;
      await credentials?.refresh();
      try {
        return await request(timeLimited());
      } catch (error) {
        if (credentials && statusOf(error) === 401 && tries === 1) {
          credentials.expire();
          continue;
        }
        if (!(error instanceof ApiException) || error.code !== 429) throw error;
        const seconds = Math.min(Number(error.headers["retry-after"]) || 1, MAX_RETRY_AFTER_S);
        this.#quietUntil = Math.max(this.#quietUntil, Date.now() + seconds * 1000);
        if (tries === MAX_THROTTLED_TRIES || this.signal.aborted) throw error;
      }
    }
  }

  async version(): Promise<string> {
    const api = this.target.config.makeApiClient(VersionApi);
    try {
      return printable((await this.call((options) => api.getCode({}, options))).gitVersion);
    } catch (cause) {
      if (cause instanceof PortholeError) throw cause;
      const message = `Cannot use the cluster at ${this.target.server}: ${reasonOf(cause)}`;
      throw new PortholeError("engine", message, "Check that `kubectl version` reaches it.", { cause });
    }
  }

  /** Undefined once the Pod is gone. */
  pod(name: string): Promise<V1Pod | undefined> {
    return this.call((options) => this.core.readNamespacedPod({ name, namespace: this.namespace }, options)).catch(
      (error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)),
    );
  }

  /** Names a failed start: a StartError if another try may work, and a PortholeError if only the operator can help. */
  explain(cause: unknown): StartError | PortholeError {
    if (cause instanceof StartError || cause instanceof PortholeError) return cause;
    const [status, reason] = [statusOf(cause), reasonOf(cause)];
    if (status === 429) return new StartError("throttled", `the API server is throttling: ${reason}`, { cause });
    // A quota that is new, or that many are changing at once, refuses for a moment as a full one does.
    if (/exceeded quota|status unknown for quota|on resourcequotas/.test(reason)) {
      return new StartError("quota-full", reason, { cause });
    }
    if (status === undefined || ![400, 401, 403, 404, 422].includes(status)) {
      return new StartError("start-failed", `the API server failed: ${reason}`, { cause });
    }
    const message = `The cluster refused a request in the namespace "${this.namespace}": ${reason}`;
    return new PortholeError("engine", message, remedyFor(status, reason), { cause });
  }
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof ApiException ? error.code : undefined;
}

function reasonOf(error: unknown): string {
  if (!(error instanceof ApiException)) {
    const timedOut = error instanceof Error && error.name === "AbortError";
    return timedOut ? `no answer in ${REQUEST_MS / 1000} s` : printable(messageOf(error));
  }
  const json = typeof error.body === "string" ? parseJson(error.body) : { value: error.body };
  const said = "value" in json && isRecord(json.value) ? json.value.message : error.body;
  return clip(printable(String(said || `status ${error.code}`)).trim(), 600);
}

function remedyFor(status: number, reason: string): string {
  if (status === 401) return "Log in to the cluster again.";
  if (/RuntimeClass/.test(reason)) return "Give --runtime a name from `kubectl get runtimeclass`.";
  if (status === 404 || / cannot \w+ resource /.test(reason)) {
    return "Apply porthole's deploy/ folder, bind its Role to your account, and pass --kube-namespace porthole.";
  }
  return "Use a namespace whose policies admit porthole's Pods, such as the one in its deploy/ folder.";
}

function timeLimited(): ConfigurationOptions {
  const pass = <T>(value: T) => new Observable(Promise.resolve(value));
  return {
    middlewareMergeStrategy: "append",
    middleware: [
      {
        pre(request) {
          request.setSignal(AbortSignal.timeout(REQUEST_MS));
          return pass(request);
        },
        post: pass,
      },
    ],
  };
}
