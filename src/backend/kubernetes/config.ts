import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { KubeConfig } from "@kubernetes/client-node";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { Credentials } from "./credentials.js";

export interface Target {
  config: KubeConfig;
  server: string;
  namespace: string;
  /** For a user whose credentials come from a plugin. */
  credentials?: Credentials;
}

/** Chooses as kubectl does: KUBECONFIG, then ~/.kube/config, then a Pod's own account. It never guesses an address. */
export function findTarget(env: NodeJS.ProcessEnv, wanted: { context?: string; namespace?: string }): Target {
  const paths = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [join(env.HOME ?? homedir(), ".kube", "config")];
  const files = paths.filter((path) => existsSync(path)).map(read);
  const config = new KubeConfig();
  if (files.length > 0) {
    // The first entry of a name is the one that is found, which is kubectl's rule for merging too.
    config.loadFromOptions({
      clusters: files.flatMap(({ clusters }) => clusters),
      users: files.flatMap(({ users }) => users),
      contexts: files.flatMap(({ contexts }) => contexts),
      currentContext: files.find(({ currentContext }) => currentContext)?.currentContext ?? "",
    });
  } else if (env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    const remedy = "Set KUBECONFIG to the file that kubectl uses for the cluster.";
    throw new PortholeError("engine", `There is no kubeconfig at ${paths.join(" or ")}.`, remedy);
  }

  if (wanted.context) config.setCurrentContext(wanted.context);
  const context = config.getContextObject(config.currentContext);
  const cluster = config.getCurrentCluster();
  if (!context || !cluster?.server) {
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    const lack = config.currentContext ? `no cluster for the context "${config.currentContext}"` : "no current context";
    throw new PortholeError(
      "usage",
      `The kubeconfig has ${lack}.`,
      `Choose one with --kube-context. It has: ${known}.`,
    );
  }
  const user = config.getCurrentUser();
  return {
    config,
    server: cluster.server,
    namespace: wanted.namespace ?? (context.namespace?.trim() || "default"),
    credentials: user?.exec ? new Credentials(user, cluster, env) : undefined,
  };
}

function read(path: string): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(path, { onInvalidEntry: "filter" });
    for (const { exec } of config.users) {
      if (/[\\/]/.test(exec?.command ?? "")) exec.command = resolve(dirname(path), exec.command);
    }
    return config;
  } catch (cause) {
    // The rest of a YAML error quotes the file, which holds credentials.
    const message = `Cannot read the kubeconfig ${path}: ${messageOf(cause).split("\n")[0]}`;
    throw new PortholeError("engine", message, "Check it with `kubectl config view`.");
  }
}
