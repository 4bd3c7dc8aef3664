// Stands in for the user's registries inside a container. Programs there speak plain HTTP to it, and can only read
// packages. The lead makes the real requests, so no login, proxy or private address ever enters the container.
import { setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type Duplex, pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, systemCode } from "../../contract/errors.js";
import { Refusal } from "../upstream.js";
import { cargo } from "./cargo.js";
import { type ClientOptions, RegistryClient } from "./client.js";
import { go } from "./go.js";
import { maven } from "./maven.js";
import { npm } from "./npm.js";
import { pypi } from "./pypi.js";
import { MIRROR, type Protocol, type Registry, type RegistryKind } from "./registry.js";

const PROTOCOLS: Record<RegistryKind, Protocol> = { npm, pypi, go, cargo, maven };

const LIMITS = { open: 256, requests: 100_000, index_mb: 256, links: 1_000_000 };

/** No client tries again on this status, as it would for a minute on a 502. */
const FAILED_DEPENDENCY = 424;

interface MirrorOptions extends ClientOptions {
  /** A registry failed, which the package manager's own words would not explain. */
  onProblem(message: string): void;
  /** Gives a reader for what a program put in a request to this host. */
  tap?(host: string): (chunk: Buffer) => void;
}

interface Target {
  client: RegistryClient;
  url: URL;
  index?: Protocol["index"];
  /** The mirror's address for the client's base. */
  front?: string;
}

export class Mirror {
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  readonly #registries: Map<RegistryKind, Registry[]>;
  readonly #clients = new Map<RegistryKind, Promise<RegistryClient[]>>();
  /** The files that a registry's index has pointed to. One that ends with a slash stands for all below it. */
  readonly #links: Target[] = [];
  readonly #connections = new Set<Duplex>();
  #requests = 0;

  constructor(
    kinds: readonly RegistryKind[],
    private readonly options: MirrorOptions,
  ) {
    this.#registries = new Map(kinds.map((kind) => [kind, PROTOCOLS[kind].registries(options.env)]));
    // A client under load finds a connection closed just as it uses it again.
    this.#server.keepAliveTimeout = 0;
    setMaxListeners(0, options.signal);
    options.signal.addEventListener("abort", () => {
      for (const connection of this.#connections) connection.destroy();
    });
  }

  /** The registries' addresses without their logins. */
  get addresses(): string[] {
    return [...this.#registries].flatMap(([kind, all]) =>
      all.map(({ scope = kind, url }) => `${scope}: ${url?.replace(/\/\/[^/]*@/, "//") ?? "the public registry"}`),
    );
  }

  /** The variables, and the files of the home folder, that point package managers here. */
  get settings(): { env: Record<string, string>; files: Record<string, string> } {
    const each = [...this.#registries].map(([kind, all]) =>
      PROTOCOLS[kind].settings(all.map((_one, at) => frontOf(kind, at))),
    );
    return {
      env: Object.assign({}, ...each.map(({ env }) => env)),
      files: Object.assign({}, ...each.map(({ files }) => files)),
    };
  }

  /** A project's lock or settings, with the mirror wherever they name a registry. */
  async repin(kind: RegistryKind, text: string): Promise<string> {
    const { repin = (same) => same } = PROTOCOLS[kind];
    return (await this.#clientsOf(kind)).reduce(
      (pinned, { base }, at) => pinned.replaceAll(base.href, frontOf(kind, at)),
      repin(text, frontOf(kind, 0)),
    );
  }

  accept(connection: Duplex): void {
    connection.on("error", () => {});
    if (this.options.signal.aborted || this.#connections.size >= LIMITS.open) return void connection.destroy();
    this.#connections.add(connection.once("close", () => this.#connections.delete(connection)));
    this.#server.emit("connection", connection);
  }

  #clientsOf(kind: RegistryKind): Promise<RegistryClient[]> {
    const open = async (registry: Registry) =>
      new RegistryClient(registry, registry.url ?? (await PROTOCOLS[kind].publicUrl()), this.options);
    const clients = this.#clients.get(kind) ?? Promise.all((this.#registries.get(kind) ?? []).map(open));
    this.#clients.set(kind, clients);
    return clients;
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let target: Target | undefined;
    try {
      if (request.method !== "GET" && request.method !== "HEAD") throw new Refusal(405, "packages can only be read");
      if (++this.#requests > LIMITS.requests)
        throw new Refusal(403, `the limit of ${LIMITS.requests} requests was reached`);
      target = await this.#targetOf(request.url ?? "");
      if (!target) throw new Refusal(404, "that is no package's address");
      this.options.tap?.(target.url.hostname)(Buffer.from(`${request.url}\n${request.headers.accept}`));
      await this.#relay(target, request, response);
    } catch (error) {
      const isAbsent = error instanceof Refusal && error.status === 404;
      if (target && !isAbsent && !this.options.signal.aborted)
        this.options.onProblem(
          `The registry at ${target.client.base.host} failed: ${messageOf(error) || systemCode(error)}.`,
        );
      if (response.headersSent) return void response.destroy();
      // Only the operator is told more: an error can name this machine's network, and an answer can repeat the login.
      const status = error instanceof Refusal ? error.status : FAILED_DEPENDENCY;
      response.writeHead(status).end(target ? "" : `porthole: ${error instanceof Refusal ? error.message : "no"}.\n`);
    }
  }

  async #targetOf(address: string): Promise<Target | undefined> {
    const [, folder = "", path = ""] = /^\/(\w+)\/([^?#]*)/.exec(address) ?? [];
    if (/(^|\/)\.\.?([/;]|$)|\/\/|^\/|[\\%]/.test(decodeURIComponent(path))) return undefined;
    if (folder === "link") {
      const [at, rest] = numbered(path) ?? [];
      const link = this.#links[at ?? -1];
      if (!link) return undefined;
      const url = new URL(link.url);
      // pip asks for a wheel's metadata beside it.
      url.pathname += url.pathname.endsWith("/") ? rest : rest?.endsWith(".metadata") ? ".metadata" : "";
      return { ...link, url };
    }
    const kind = folder as RegistryKind;
    const registries = this.#registries.get(kind);
    if (!registries) return undefined;
    const { route = numbered, index } = PROTOCOLS[kind];
    const [at = -1, rest = ""] = route(path, registries) ?? [];
    const client = (await this.#clientsOf(kind))[at];
    if (!client) return undefined;
    const url = new URL(client.base.href + rest);
    return { client, url, ...(index?.paths.test(rest) && { index, front: frontOf(kind, at) }) };
  }

  async #relay(target: Target, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { client, index } = target;
    const accept = index?.accept ?? request.headers.accept ?? "*/*";
    const { answer, url } = await client.get(target.url, { accept, "accept-encoding": index ? "gzip" : "identity" });
    response.once("close", () => answer.destroy());
    const { statusCode = 0, headers } = answer;
    if (statusCode !== 200) {
      answer.resume();
      if (statusCode === 404 || statusCode === 410) throw new Refusal(404, "it is not there");
      if (statusCode === 401 || statusCode === 403)
        throw new Refusal(403, `it answered ${statusCode}, so check your login in the package manager's own settings`);
      throw new Refusal(statusCode === 429 || statusCode >= 500 ? 503 : FAILED_DEPENDENCY, `it answered ${statusCode}`);
    }
    const passed = index ? ["content-type"] : ["content-type", "content-length", "content-encoding"];
    for (const name of passed) if (headers[name]) response.setHeader(name, headers[name]);
    if (!index) return void pipeline(answer, response, () => {});
    const body = await textOf(
      headers["content-encoding"] === "gzip" ? pipeline(answer, createGunzip(), () => {}) : answer,
    );
    response.end(index.rewrite(body, (address) => this.#link(target, address, url)));
  }

  #link({ client, front }: Target, address: string, page: URL): string {
    if (!URL.canParse(address, page.href)) return "";
    const url = new URL(address, page);
    // Such an address stays the same from run to run, and so may be written into a lock.
    if (!url.search && url.pathname.endsWith(".tgz") && url.href.startsWith(client.base.href))
      return front + url.href.slice(client.base.href.length);
    if (this.#links.length >= LIMITS.links) throw new Error(`it has named over ${LIMITS.links} files`);
    const at = this.#links.push({ client, url }) - 1;
    return `${MIRROR}/link/${at}/${url.pathname.split("/").at(-1)}${url.hash}`;
  }
}

function frontOf(kind: RegistryKind, at: number): string {
  return PROTOCOLS[kind].route ? `${MIRROR}/${kind}/` : `${MIRROR}/${kind}/${at}/`;
}

function numbered(path: string): [number, string] | undefined {
  const [, at, rest = ""] = /^(\d+)\/(.*)/.exec(path) ?? [];
  return at ? [Number(at), rest] : undefined;
}

async function textOf(stream: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LIMITS.index_mb * 2 ** 20) throw new Error(`a package's index is larger than ${LIMITS.index_mb} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
