// The cluster's network plugin ignores NetworkPolicy. While the file `enforce` exists, this stands in for one that does
// not: it turns the policies that the API server holds into packet filters. It knows Pod selectors and TCP ports only.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  CoreV1Api,
  KubeConfig,
  NetworkingV1Api,
  type V1LabelSelector,
  type V1NetworkPolicy,
  type V1Pod,
} from "@kubernetes/client-node";

export async function enforcePolicies(dir: string): Promise<never> {
  const config = new KubeConfig();
  config.loadFromString(readFileSync(join(dir, "inner.conf"), "utf8"));
  const [core, networking] = [config.makeApiClient(CoreV1Api), config.makeApiClient(NetworkingV1Api)];
  for (let applied: string | undefined; ; await sleep(250)) {
    const enforcing = existsSync(join(dir, "enforce"));
    const rules = enforcing
      ? filters(
          (await core.listPodForAllNamespaces()).items,
          (await networking.listNetworkPolicyForAllNamespaces()).items,
        )
      : [];
    const input = ["*filter", ...rules.map((rule) => `-A FORWARD ${rule}`), "COMMIT", ""].join("\n");
    if (input !== applied) execFileSync("iptables-restore", { input });
    applied = input;
    writeFileSync(join(dir, "enforcing"), String(enforcing));
  }
}

function filters(all: V1Pod[], policies: V1NetworkPolicy[]): string[] {
  const pods = all.filter(({ status }) => status?.podIP);
  const passes = pods.flatMap((from) =>
    pods.flatMap((to) => {
      const [out, into] = [ports(policies, "Egress", from, to), ports(policies, "Ingress", to, from)];
      const pair = `-s ${from.status?.podIP} -d ${to.status?.podIP}`;
      const both = out && into ? out.filter((port) => into.includes(port)) : (out ?? into);
      return both ? both.map((port) => `${pair} -p tcp --dport ${port} -j ACCEPT`) : [`${pair} -j ACCEPT`];
    }),
  );
  return ["-m conntrack --ctstate ESTABLISHED -j ACCEPT", ...passes, "-j DROP"];
}

/** The ports that are open between a Pod and its peer. Undefined if no policy selects the Pod, so that all are. */
function ports(policies: V1NetworkPolicy[], direction: "Ingress" | "Egress", pod: V1Pod, peer: V1Pod) {
  const { namespace } = pod.metadata ?? {};
  const own = policies.filter(
    ({ metadata, spec }) =>
      metadata?.namespace === namespace && spec?.policyTypes?.includes(direction) && selects(spec.podSelector, pod),
  );
  if (own.length === 0) return undefined;
  const rules = own.flatMap(({ spec }) =>
    direction === "Egress"
      ? (spec?.egress ?? [])
      : (spec?.ingress ?? []).map(({ _from, ports }) => ({ to: _from, ports })),
  );
  return rules
    .filter(
      ({ to }) => !to || (peer.metadata?.namespace === namespace && to.some((one) => selects(one.podSelector, peer))),
    )
    .flatMap((rule) => rule.ports?.map(({ port }) => port) ?? []);
}

function selects({ matchLabels = {}, matchExpressions = [] }: V1LabelSelector = {}, pod: V1Pod): boolean {
  const labels = pod.metadata?.labels ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator }) => operator === "Exists" && key in labels)
  );
}
