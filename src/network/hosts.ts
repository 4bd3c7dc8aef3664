// Which destinations the operator has allowed, and the address that each may be reached at.
import { BlockList, isIP } from "node:net";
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

/** This machine, its own networks, and what is no single machine's. An IPv4 range also covers its mapped IPv6 form. */
const NOT_PUBLIC = [
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  // Azure's own service address, which lies among public ones.
  "168.63.129.16/32",
  "224.0.0.0/3",
  "::/96",
  "64:ff9b:1::/48",
  "2001::/32",
  "2002::/16",
  "fc00::/7",
  "fe80::/9",
  "ff00::/8",
];
const LOOPBACK = ["127.0.0.0/8", "::1/128"];
const NAT64 = "64:ff9b::";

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
  return host === "localhost" || (isIP(host) !== 0 && isIn(LOOPBACK, host));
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
function isPublic(address: string): boolean {
  const behind = address.startsWith(NAT64) ? `::ffff:${address.slice(NAT64.length)}` : address;
  return isIP(behind) !== 0 && !isIn(NOT_PUBLIC, behind);
}

function usualSpelling(address: string): string {
  return parseAuthority(isIP(address) === 6 ? `[${address}]` : address)?.host ?? address;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}

function isIn(ranges: readonly string[], address: string): boolean {
  const list = new BlockList();
  for (const [start = "", bits] of ranges.map((range) => range.split("/")))
    list.addSubnet(start, Number(bits), familyOf(start));
  return list.check(address, familyOf(address));
}
