// What counts as a cloud. Inputs go to one only with --allow-cloud.
import { lookup } from "node:dns/promises";
import { BlockList, isIPv6 } from "node:net";
import { type Server, withoutCredentials } from "./address.js";

/** Loopback, and the ranges that are not routed on the internet. VPNs such as Tailscale use 100.64.0.0/10. */
const PRIVATE_RANGES = [
  ["127.0.0.0", 8],
  ["10.0.0.0", 8],
  ["172.16.0.0", 12],
  ["192.168.0.0", 16],
  ["100.64.0.0", 10],
  ["::1", 128],
  ["fc00::", 7],
] as const;

/** Ollama forwards a model with such a tag to its makers' service. */
export function namesCloud(model: string): boolean {
  return /:(.*-)?cloud$/i.test(model);
}

function isPrivateAddress(address: string): boolean {
  const family = (text: string) => (isIPv6(text) ? "ipv6" : "ipv4");
  const ranges = new BlockList();
  for (const [network, prefix] of PRIVATE_RANGES) ranges.addSubnet(network, prefix, family(network));
  return ranges.check(address, family(address));
}

/**
 * Why a server counts as a cloud, if it does. Ollama says where each model runs. An OpenAI-style server does not, so
 * its address decides, before anything is sent to it.
 */
export async function cloudComplaint(
  { api, url }: Server,
  resolve: (host: string) => Promise<string[]> = addressesOf,
): Promise<string | undefined> {
  if (api !== "openai") return undefined;
  const addresses = await resolve(new URL(url).hostname.replace(/^\[|\]$/g, ""));
  if (addresses.length > 0 && addresses.every(isPrivateAddress)) return undefined;
  const why = addresses.length > 0 ? "is not on this machine or a private network" : "has a name that does not resolve";
  return `${withoutCredentials(url)} ${why}, so it counts as a cloud`;
}

async function addressesOf(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}
