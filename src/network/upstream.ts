// The way from this machine to an allowed destination: straight, or through the proxy that the machine itself uses.
import { once } from "node:events";
import { type ClientRequest, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import querystring from "node:querystring";
import { connect as connectTls } from "node:tls";
import { authorityOf, type Destination, hostOf, isIn, isLoopback, parseAuthority } from "./hosts.js";

/** Node gives up on each address but the last after this long. Its own 250 ms fail a slow link. */
const ADDRESS_PATIENCE_MS = 3000;

/** An allowed destination, and the addresses that were checked for it. */
export interface Route extends Destination {
  addresses: string[];
  /** The host's own proxy, if it applies. */
  via: URL | undefined;
}

export function routeTo(to: Destination, addresses: string[], scheme: "http" | "https", env: NodeJS.ProcessEnv): Route {
  const setting = (name: string) => env[name] || env[name.toUpperCase()] || "";
  const proxy = setting(`${scheme}_proxy`) || setting("all_proxy");
  const exceptions = setting("no_proxy").split(/[\s,]+/);
  // The proxy's loopback is not this machine's.
  const isDirect = !proxy || addresses.some(isLoopback) || exceptions.some((entry) => covers(entry, to, addresses));
  if (isDirect) return { ...to, addresses, via: undefined };
  const url = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(url) && URL.canParse(url)) return { ...to, addresses, via: new URL(url) };
  throw new Error("this machine's proxy is not an http:// or https:// address");
}

/** Bytes pass through it as they are. TLS is the client's own, and is not opened. */
export async function openTunnel(route: Route, signal: AbortSignal): Promise<Socket> {
  const socket = dial(route, signal);
  if (!route.via) return once(socket, "connect").then(() => socket);
  const path = authorityOf(route);
  const headers = { host: path, ...credentialsFor(route.via) };
  const asked = request({ createConnection: () => socket, method: "CONNECT", path, headers }).end();
  const [response, , head] = (await once(asked, "connect")) as [IncomingMessage, Socket, Buffer];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new Error(`this machine's proxy answered ${response.statusCode}`);
  }
  socket.unshift(head);
  return socket;
}

/** `Host` is the checked destination's, whatever the client wrote. */
export function openRequest(
  route: Route,
  url: URL,
  method: string,
  given: IncomingHttpHeaders,
  signal: AbortSignal,
): ClientRequest {
  const path = `${route.via ? url.origin : ""}${url.pathname}${url.search}`;
  const headers = { ...given, host: url.host, ...(route.via && credentialsFor(route.via)) };
  return request({ createConnection: () => dial(route, signal), method, path, headers });
}

/**
 * The headers of an answer that may enter a container. Throws for an error that came by way of this machine's proxy,
 * since it may be the proxy's own page, with its address and the login that it was sent.
 */
export function headersToShow({ via }: Route, { statusCode = 0, headers }: IncomingMessage): IncomingHttpHeaders {
  if (!via) return headers;
  if (statusCode >= 400) throw new Refusal(statusCode === 407 ? 502 : statusCode, `the answer was ${statusCode}`);
  const isOfProxy = ([name, value]: [string, unknown]) =>
    /^(via|forwarded|cache-status|x-(cache|squid|forwarded|proxy).*)$/.test(name) || String(value).includes(via.host);
  return Object.fromEntries(Object.entries(headers).filter((header) => !isOfProxy(header)));
}

/** What a program inside is told in place of an answer. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

function dial({ host, port, addresses, via }: Route, signal: AbortSignal): Socket {
  const open = (): Socket => {
    if (via) {
      const proxy = hostOf(via);
      if (via.protocol === "http:") return connect({ host: proxy, port: Number(via.port || 80) });
      return connectTls({ host: proxy, port: Number(via.port || 443), servername: isIP(proxy) ? undefined : proxy });
    }
    if (addresses.length === 0) throw new Error("its name does not resolve");
    // The name is not looked up a second time, when it could lead somewhere else.
    const checked = addresses.map((address) => ({ address, family: isIP(address) }));
    return connect({
      host,
      port,
      allowHalfOpen: true,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: ADDRESS_PATIENCE_MS,
      lookup: (_name, _options, done) => setImmediate(done, null, checked),
    });
  };
  const socket = open().setNoDelay();
  const cut = () => socket.destroy(new Error(String(signal.reason)));
  signal.addEventListener("abort", cut);
  return socket.on("error", () => {}).once("close", () => signal.removeEventListener("abort", cut));
}

/** An entry of NO_PROXY stands for a name and all below it, or for a range of addresses. */
function covers(entry: string, { host, port }: Destination, addresses: string[]): boolean {
  if (addresses.some((address) => isIn(entry, address))) return true;
  const exception = parseAuthority(entry.replace(/^\*?\./, ""));
  if (!exception) return entry === "*";
  return (exception.port ?? port) === port && `.${host}`.endsWith(`.${exception.host}`);
}

function credentialsFor({ username, password }: URL): IncomingHttpHeaders {
  const pair = Buffer.from(querystring.unescape(`${username}:${password}`)).toString("base64");
  return username ? { "proxy-authorization": `Basic ${pair}` } : {};
}
