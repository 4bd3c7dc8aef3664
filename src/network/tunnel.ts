// How porthole's own HTTPS requests, for a model or a download, get through the proxy that this machine uses.
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import { hostOf, isLoopback } from "./hosts.js";
import { openTunnel, routeTo } from "./upstream.js";

/** Gives a TLS connection to an https:// address through HTTPS_PROXY, or undefined if the request goes straight. */
export type Tunnel = (url: URL, signal?: AbortSignal) => Promise<Duplex | undefined>;

export function tunnelFor(env: NodeJS.ProcessEnv): Tunnel {
  return async (url, signal = new AbortController().signal) => {
    const host = hostOf(url);
    if (url.protocol !== "https:" || isLoopback(host)) return undefined;
    const route = routeTo({ host, port: Number(url.port || 443) }, isIP(host) ? [host] : [], "https", env);
    if (!route.via) return undefined;
    return connect({ socket: await openTunnel(route, signal), host, servername: isIP(host) ? undefined : host });
  };
}
