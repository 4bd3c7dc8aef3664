// Which destinations the operator has allowed, and the address that each may be reached at.
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { PortholeError } from "../contract/errors.js";

export interface Destination {
  /** In lower case and ASCII, or an address in its one usual spelling. */
  host: string;
  port: number;
}

/** `host` may start with `*.`. */
export interface HostRule {
  host: string;
  ports: readonly number[];
}

export type Resolver = (name: string) => Promise<string[]>;

type Decision =
  /** `addresses` is empty for a name that does not resolve here. */
  | { allowed: true; addresses: string[] }
  /** `flag` is the value of --allow-host that would allow it. */
  | { allowed: false; reason: string; flag: string };

const USUAL_PORTS = [80, 443];

/** Azure's own service address, which lies among public ones. */
const AZURE = "168.63.129.16";
/** Set aside for examples, so they are on nobody's private network. */
const EXAMPLES = ["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"];

export function parseRule(text: string): HostRule {
  const [, wildcard = "", rest = ""] = /^(\*\.)?(.*)$/s.exec(text) ?? [];
  const parsed = parseAuthority(isIP(rest) === 6 ? `[${rest}]` : rest);
  if (parsed && !(wildcard && isIP(parsed.host)))
    return { host: wildcard + parsed.host, ports: parsed.port === undefined ? USUAL_PORTS : [parsed.port] };
  throw new PortholeError(
    "usage",
    `--allow-host ${JSON.stringify(text)} does not name a host.`,
    "Give a name and no URL, such as registry.example, *.example.com or 127.0.0.1:4873.",
  );
}

/** Reads `host` or `host:port` as a browser would, so that `0x7f.1` and `127.0.0.1` are one host. */
export function parseAuthority(text: string): { host: string; port?: number } | undefined {
  const [, name = "", digits] = /^([^\s/\\@?#:*]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (!URL.canParse(`http://${name}`) || port === 0 || (port ?? 0) > 65_535) return undefined;
  const host = new URL(`http://${name}`).hostname.replace(/^\[|\]$|\.$/g, "");
  // A refusal prints it as part of a flag, which the operator may paste into a shell.
  return /^[\w.:-]{1,253}$/.test(host) ? { host, port } : undefined;
}

/** A name that no rule allows is not even looked up, since a look-up is a message too. */
export async function decide(rules: readonly HostRule[], to: Destination, resolve: Resolver): Promise<Decision> {
  const { host, port } = to;
  if (!allows(rules, to)) return { allowed: false, reason: "it is not an allowed host", flag: flagFor(to) };
  if (isIP(host)) return { allowed: true, addresses: [host] };

  const found = (await resolve(host).catch(() => [])).map(usualSpelling);
  const addresses = found.filter((address) => isPublic(address) || allows(rules, { host: address, port }));
  const [first] = found;
  if (addresses.length > 0 || first === undefined) return { allowed: true, addresses };
  return {
    allowed: false,
    reason: `it leads to ${first}, which is not a public address`,
    flag: flagFor({ host: first, port }),
  };
}

export function isLoopback(host: string): boolean {
  return host === "localhost" || (isIP(host) !== 0 && ipaddr.process(host).range() === "loopback");
}

/** An IPv6 address comes without its brackets. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function authorityOf({ host, port }: Destination): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}

function allows(rules: readonly HostRule[], { host, port }: Destination): boolean {
  const fits = (pattern: string) =>
    pattern.startsWith("*.") ? !isIP(host) && host.endsWith(pattern.slice(1)) : host === pattern;
  return rules.some((rule) => fits(rule.host) && rule.ports.includes(port));
}

function flagFor(to: Destination): string {
  return USUAL_PORTS.includes(to.port) ? to.host : authorityOf(to);
}

/** A network with only IPv6 reaches IPv4 through the NAT64 prefix, so there the address behind it counts. */
export function isPublic(address: string): boolean {
  if (isIP(address) === 0) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv6" && isIn("64:ff9b::/96", address))
    return isPublic(parsed.toByteArray().slice(12).join("."));
  const isRouted = parsed.range() === "unicast" && (parsed.kind() === "ipv4" || isIn("2000::/3", address));
  return (isRouted && parsed.toString() !== AZURE) || EXAMPLES.some((range) => isIn(range, address));
}

/** False if `range` is not written as 10.0.0.0/8 is. */
export function isIn(range: string, address: string): boolean {
  if (!ipaddr.isValidCIDR(range) || isIP(address) === 0) return false;
  const [parsed, subnet] = [ipaddr.process(address), ipaddr.parseCIDR(range)];
  return parsed.kind() === subnet[0].kind() && parsed.match(subnet);
}

export async function resolveHere(name: string): Promise<string[]> {
  return (await lookup(name, { all: true })).map(({ address }) => address);
}

function usualSpelling(address: string): string {
  return parseAuthority(isIP(address) === 6 ? `[${address}]` : address)?.host ?? address;
}
