// A managed cluster's kubeconfig gets its credentials from a program. The client's own way of running one has no time
// limit, runs it once for each request that finds no token, and tells it nothing of the cluster.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Cluster, User } from "@kubernetes/client-node";
import * as z from "zod";
import { messageOf, PortholeError, systemCode } from "../../contract/errors.js";
import { parseJson } from "../../contract/json.js";
import { clip, printable } from "../../contract/text.js";

const PLUGIN_MS = 60_000;

/** A request may be under way for a while, so credentials are renewed ahead of their end. */
const MARGIN_MS = 30_000;

interface Plugin {
  apiVersion?: string;
  command: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  installHint?: string;
  provideClusterInfo?: boolean;
}

const Credential = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

/** Keeps a user's credentials fresh. It takes the plugin out of `user`, and puts what that gives in its place. */
export class Credentials {
  readonly #plugin: Plugin;
  #goodUntilMs = 0;
  #renewal: Promise<void> | undefined;

  constructor(
    private readonly user: User,
    private readonly cluster: Cluster,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.#plugin = user.exec;
    Object.assign(user, { exec: undefined });
  }

  async refresh(): Promise<void> {
    if (Date.now() < this.#goodUntilMs) return;
    this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined));
    return this.#renewal;
  }

  /** For when the server has refused them before their time. */
  expire(): void {
    this.#goodUntilMs = 0;
  }

  async #renew(): Promise<void> {
    const json = parseJson(await this.#run());
    const credential = Credential.safeParse("value" in json && json.value).data;
    if (!credential) throw this.#failure("printed no ExecCredential");
    const { token, clientCertificateData, clientKeyData, expirationTimestamp } = credential.status;
    const base64 = (pem?: string | null) => (pem ? Buffer.from(pem).toString("base64") : undefined);
    Object.assign(
      this.user,
      { token },
      clientKeyData && { certData: base64(clientCertificateData), keyData: base64(clientKeyData) },
    );
    this.#goodUntilMs = expirationTimestamp ? Date.parse(expirationTimestamp) - MARGIN_MS : Infinity;
  }

  async #run(): Promise<string> {
    const { apiVersion, command, args, env, installHint, provideClusterInfo } = this.#plugin;
    const { server, caData } = this.cluster;
    const spec = {
      interactive: false,
      cluster: provideClusterInfo ? { server, "certificate-authority-data": caData } : undefined,
    };
    const running = promisify(execFile)(command, args ?? [], {
      env: {
        ...this.env,
        ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
        KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
      },
      timeout: PLUGIN_MS,
    });
    running.child.stdin?.end();
    try {
      return (await running).stdout;
    } catch (error) {
      if (systemCode(error) === "ENOENT") throw this.#failure("is not installed", installHint ?? "Put it on the PATH.");
      // The error's own message has the arguments, which may hold a secret.
      const { killed, stderr = messageOf(error) } = error as { killed?: boolean; stderr?: string };
      const said = clip(printable(stderr.trim()), 600) || "it gave no reason";
      throw this.#failure(`${killed ? `did not end in ${PLUGIN_MS / 1000} s` : "failed"}: ${said}`);
    }
  }

  #failure(what: string, remedy = "Log in until `kubectl version` asks nothing, and run this again."): PortholeError {
    return new PortholeError("engine", `The kubeconfig's credential plugin ${this.#plugin.command} ${what}.`, remedy);
  }
}
