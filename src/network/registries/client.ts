// The lead's requests to one of the user's registries, with the user's login, proxy and certificate authorities.
import { once } from "node:events";
import { Agent, type ClientRequestArgs, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { isIP } from "node:net";
import querystring from "node:querystring";
import type { Duplex } from "node:stream";
import { connect as connectTls, createSecureContext, type SecureContext } from "node:tls";
import { PortholeError } from "../../contract/errors.js";
import { trustedAuthorities } from "../authorities.js";
import { type Destination, hostOf, isIn, isPublic, type Resolver, resolveHere } from "../hosts.js";
import { openRequest, openTunnel, Refusal, type Route, routeTo } from "../upstream.js";
import { basic, type Registry } from "./registry.js";

const MAX_REDIRECTS = 5;
const MAX_CONNECTIONS = 24;
const SILENCE_MS = 120_000;
const LINK_LOCAL = ["169.254.0.0/16", "fe80::/10", "fd00:ec2::/32"];

export interface ClientOptions {
  env: NodeJS.ProcessEnv;
  /** Ends every connection. */
  signal: AbortSignal;
  /** Called for each host before it is first asked. */
  onHost(to: Destination): void;
  resolve?: Resolver;
}

export class RegistryClient {
  /** It has no login in it, and ends with a slash. */
  readonly base: URL;
  readonly #login: string | undefined;
  readonly #origins = new Map<string, Promise<{ route: Route; agent: Agent }>>();
  #trust: Promise<SecureContext> | undefined;

  constructor(
    private readonly registry: Registry,
    address: string,
    private readonly options: ClientOptions,
  ) {
    if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
      const message = `Your registry ${JSON.stringify(address.replace(/[^/]*@/, ""))} is no http:// or https:// address.`;
      throw new PortholeError("usage", message, "Mend it in your package manager's settings.");
    }
    const { origin, pathname, username, password } = new URL(address);
    this.base = new URL(origin + pathname.replace(/\/*$/, "/"));
    this.#login = username ? basic(querystring.unescape(username), querystring.unescape(password)) : undefined;
  }

  /** Follows redirects, and gives the address that answered. */
  async get(url: URL, headers: OutgoingHttpHeaders, hops = 0): Promise<{ answer: IncomingMessage; url: URL }> {
    const answer = await this.#ask(url, headers).catch((error) =>
      // A server may close a connection that was kept open just as it is used again.
      error.code === "ECONNRESET" ? this.#ask(url, headers) : Promise.reject(error),
    );
    const { statusCode = 0, headers: said } = answer;
    if (statusCode < 300 || statusCode >= 400 || !said.location) return { answer, url };
    answer.resume();
    if (hops === MAX_REDIRECTS) throw new Error("it redirects without end");
    return this.get(new URL(said.location, url), headers, hops + 1);
  }

  async #ask(url: URL, given: OutgoingHttpHeaders): Promise<IncomingMessage> {
    const reached = this.#origins.get(url.origin) ?? this.#reach(url);
    this.#origins.set(url.origin, reached);
    // One failed look-up must not fail the package manager's next try too.
    const { route, agent } = await reached.catch((error: unknown) => {
      this.#origins.delete(url.origin);
      throw error;
    });
    const isOwn = url.origin === this.base.origin;
    const authorization =
      (isOwn ? this.#login : undefined) ??
      this.registry.authorization?.(url) ??
      (isOwn ? this.registry.authorization?.(this.base) : undefined);
    const headers = { ...given, "user-agent": "porthole", ...(authorization && { authorization }) };
    const asked =
      route.via && url.protocol === "http:"
        ? openRequest(route, url, "GET", headers as Record<string, string>, this.options.signal)
        : request({
            agent,
            host: route.host,
            path: url.pathname + url.search,
            headers: { ...headers, host: url.host },
          });
    asked.setTimeout(SILENCE_MS, () => asked.destroy(new Error(`it said nothing for ${SILENCE_MS / 1000} s`)));
    const [answer] = await once(asked.on("error", () => {}).end(), "response");
    return answer;
  }

  async #reach(url: URL): Promise<{ route: Route; agent: Agent }> {
    const { env, signal, onHost } = this.options;
    const isTls = url.protocol === "https:";
    if (!isTls && url.protocol !== "http:") throw new Refusal(403, `it leads to a ${url.protocol} address`);
    const to = { host: hostOf(url), port: Number(url.port || (isTls ? 443 : 80)) };
    const addresses = await this.#addressesOf(url);
    if (url.origin !== this.base.origin && !addresses.every(isPublic)) {
      // Whoever can publish a package may choose where its files are said to lie.
      const own = await this.#addressesOf(this.base);
      const isSafe = (address: string) => isPublic(address) || !LINK_LOCAL.some((range) => isIn(range, address));
      if (own.every(isPublic) || !addresses.every(isSafe))
        throw new Refusal(403, `it leads to ${url.host}, which is not a public address`);
    }
    onHost(to);
    const route = routeTo(to, addresses, isTls ? "https" : "http", { ...env, ...this.registry.proxyEnv });
    const open = async () => {
      const socket = await openTunnel(route, signal);
      socket.allowHalfOpen = false;
      if (!isTls) return socket;
      this.#trust ??= trustedAuthorities(env, [this.registry.authorities ?? ""]).then((ca) =>
        createSecureContext({ ca }),
      );
      const servername = isIP(to.host) ? undefined : to.host;
      const rejectUnauthorized = !this.registry.isUnverified;
      return connectTls({ socket, host: to.host, servername, secureContext: await this.#trust, rejectUnauthorized });
    };
    return { route, agent: new Connections(open) };
  }

  async #addressesOf(url: URL): Promise<string[]> {
    const [host, resolve] = [hostOf(url), this.options.resolve ?? resolveHere];
    return isIP(host) ? [host] : resolve(host).catch(() => []);
  }
}

/** Keeps the connections that `open` makes, for the next request. */
class Connections extends Agent {
  constructor(private readonly open: () => Promise<Duplex>) {
    super({ keepAlive: true, maxSockets: MAX_CONNECTIONS });
  }

  override createConnection(
    _options: ClientRequestArgs,
    done: (error: Error | null, socket?: Duplex) => void,
  ): undefined {
    this.open().then((socket) => done(null, socket), done);
  }
}
