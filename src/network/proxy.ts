// The host's end of a container's proxy. Each connection that a program makes inside arrives here as a stream.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { Duplex, Readable } from "node:stream";
import { messageOf, systemCode } from "../contract/errors.js";
import { type Destination, decide, type HostRule, parseAuthority, type Resolver, resolveHere } from "./hosts.js";
import { headersToShow, openRequest, openTunnel, Refusal, type Route, routeTo } from "./upstream.js";

const MB = 2 ** 20;

/** For one attempt of one worker. */
const PROXY_LIMITS = { open: 256, requests: 20_000, received_mb: 16_384, sent_mb: 256, idle_s: 300 };

/** These concern one hop, and are not passed on. */
const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|max-forwards)$/;

/** One try to reach a destination, as the host saw it. */
export interface Connection extends Destination {
  allowed: boolean;
  /** Why it was refused. */
  reason?: string;
  /** The value of --allow-host that would allow it. */
  flag?: string;
}

export interface ProxyOptions {
  rules: readonly HostRule[];
  /** The host's own, for its proxy settings. */
  env: NodeJS.ProcessEnv;
  onConnection(connection: Connection): void;
  onLimit(message: string): void;
  /** Gives a reader for all that can be read of a request to this host: a plain one whole, and of a tunnel its name. */
  tap?(host: string): (chunk: Buffer) => void;
  resolve?: Resolver;
  limits?: Partial<typeof PROXY_LIMITS>;
}

export class HostProxy {
  readonly #server = createServer({ requireHostHeader: false });
  readonly #clients = new Set<Duplex>();
  readonly #limits: typeof PROXY_LIMITS;
  readonly #used = { requests: 0, received: 0, sent: 0 };
  /** Why nothing is allowed any more, once that is so. */
  #closedBecause: string | undefined;
  #exchanges = 0;

  constructor(private readonly options: ProxyOptions) {
    this.#limits = { ...PROXY_LIMITS, ...options.limits };
    this.#server.on("request", (request, response) => void this.#forward(request, response));
    this.#server.on("connect", (request, client, head) => void this.#tunnel(request, client, head));
  }

  /** With `to`, the client believes that it has reached that destination itself, and speaks no proxy's protocol. */
  accept(client: Duplex, to?: Destination): void {
    client.on("error", () => {});
    if (this.#clients.size >= this.#limits.open) {
      this.options.onLimit(`${this.#limits.open} connections were open, so another was refused`);
      client.destroy();
      return;
    }
    this.#clients.add(client.once("close", () => this.#clients.delete(client)));
    if (to) this.#join(client, to).catch(() => client.destroy());
    else this.#server.emit("connection", client);
  }

  /** Ends every connection. Later ones are still recorded, and are refused for this reason. */
  closeHosts(reason: string): void {
    this.#closedBecause ??= reason;
    for (const client of this.#clients) client.destroy();
  }

  async #tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const { host, port = 443 } = parseAuthority(request.url ?? "") ?? {};
    try {
      if (host === undefined) throw new Refusal(400, "that is no host and port");
      this.options.tap?.(host)(Buffer.from(request.url ?? ""));
      client.unshift(head);
      await this.#join(client, { host, port }, "HTTP/1.1 200 Connection established\r\n\r\n");
    } catch (error) {
      const { status, text } = replyTo(error);
      client
        .resume()
        .end(`HTTP/1.1 ${status} Refused by porthole\r\nContent-Length: ${Buffer.byteLength(text)}\r\n\r\n${text}`);
    }
  }

  async #join(client: Duplex, to: Destination, greeting?: string): Promise<void> {
    const watch = this.#watch(client);
    const server = await openTunnel(await this.#route(to, "https", watch.signal), watch.signal);
    if (greeting) client.write(greeting);
    server.once("error", () => client.destroy());
    const tap = greeting ? undefined : this.options.tap?.(to.host);
    if (tap) client.on("data", tap);
    watch.count(client, "sent").pipe(server);
    watch.count(server, "received").pipe(client);
  }

  async #forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = URL.canParse(request.url ?? "") ? new URL(request.url ?? "") : undefined;
    const { host, port = url?.protocol === "https:" ? 443 : 80 } = (url && parseAuthority(url.host)) ?? {};
    const watch = this.#watch(request.socket, response);
    const fail = (error: unknown) => {
      const { status, text } = replyTo(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain" }).end(text);
    };
    if (!url || host === undefined) return fail(new Refusal(400, "ask for a whole http:// address, or use CONNECT"));

    const head = Buffer.from([request.url, ...request.rawHeaders].join("\n"));
    const tap = this.options.tap?.(host);
    tap?.(head);
    if (tap) request.pause().on("data", tap);
    try {
      // Its answer repeats the request, with whatever a proxy on the way was told.
      if (request.method === "TRACE") throw new Refusal(405, "TRACE is not passed on");
      const obstacle =
        url.protocol === "http:" ? undefined : `a plain request cannot ask for ${url.protocol}//; use CONNECT`;
      const route = await this.#route({ host, port }, "http", watch.signal, obstacle);
      this.#charge("sent", head.length);
      const onward = openRequest(route, url, request.method ?? "GET", endToEnd(request.headers), watch.signal);
      onward.on("error", fail).on("response", (answer) => {
        try {
          // Node refuses a file name beyond ASCII in a header that follows the length.
          const { "content-length": length, ...headers } = endToEnd(headersToShow(route, answer));
          response.writeHead(Number(answer.statusCode), { ...headers, ...(length && { "content-length": length }) });
          watch.count(answer.on("error", fail), "received").pipe(response);
        } catch (error) {
          answer.destroy();
          fail(error);
        }
      });
      watch.count(request, "sent").pipe(onward);
    } catch (error) {
      // The body of a refused request is read too, since it is what the program meant to send.
      request.once("end", () => fail(error)).resume();
    }
  }

  /** Throws unless the destination may be reached now. */
  async #route(to: Destination, scheme: "http" | "https", signal: AbortSignal, obstacle?: string): Promise<Route> {
    const { rules, resolve = resolveHere, onConnection, env } = this.options;
    const { requests, open } = this.#limits;
    // One connection can carry many requests at once.
    if (this.#exchanges > open) throw new Refusal(429, `${open} requests are under way`);
    if (++this.#used.requests > requests) {
      const reason = `the limit of ${requests} requests was reached`;
      this.#stopAt(reason);
      throw new Refusal(429, reason);
    }
    const closed = this.#closedBecause ?? obstacle;
    const decision = closed ? { allowed: false as const, reason: closed } : await decide(rules, to, resolve);
    if (!decision.allowed) {
      onConnection({ ...to, ...decision });
      throw new Refusal(403, `${to.host} was refused: ${decision.reason}`);
    }
    onConnection({ ...to, allowed: true });
    // The hosts may have been closed during the look-up.
    signal.throwIfAborted();
    return routeTo(to, decision.addresses, scheme, env);
  }

  /** Counts the bytes of one exchange. Its signal fires when the client has gone, or nothing has moved for too long. */
  #watch(client: Duplex, response?: ServerResponse) {
    const over = new AbortController();
    const idle = setTimeout(() => client.destroy(), this.#limits.idle_s * 1000).unref();
    const end = () => {
      if (over.signal.aborted) return;
      this.#exchanges--;
      clearTimeout(idle);
      client.off("close", end);
      over.abort("the connection was closed");
    };
    this.#exchanges++;
    // A response that waits behind another is never told that its client has gone.
    client.setMaxListeners(0).once("close", end);
    response?.once("close", end);
    const count = (stream: Readable, way: "sent" | "received") =>
      stream.on("data", (chunk: Buffer) => {
        if (!over.signal.aborted) idle.refresh();
        this.#charge(way, chunk.length);
      });
    return { signal: over.signal, count };
  }

  #charge(way: "sent" | "received", bytes: number): void {
    const limit = this.#limits[`${way}_mb`];
    this.#used[way] += bytes;
    if (this.#used[way] > limit * MB) this.#stopAt(`the limit of ${limit} MB ${way} was reached`);
  }

  #stopAt(limit: string): void {
    if (this.#closedBecause) return;
    this.options.onLimit(`${limit}, so the allowed hosts were closed`);
    this.closeHosts(limit);
  }
}

function replyTo(error: unknown): { status: number; text: string } {
  // A system error's message names addresses of this machine's network.
  const text = `porthole: ${systemCode(error) ?? messageOf(error)}.\n`;
  return { status: error instanceof Refusal ? error.status : 502, text };
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name)));
}
