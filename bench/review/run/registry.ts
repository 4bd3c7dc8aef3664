// A registry on loopback, for npm and pip, that serves made-up packages.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

export class Registry {
  readonly #pages = new Map<string, string | Buffer>();
  readonly #versions = new Map<string, Record<string, unknown>>();
  readonly #server = createServer(({ url = "" }, reply) => {
    const page = this.#pages.get(url);
    const type = url.startsWith("/simple/")
      ? "text/html"
      : url.endsWith("gz")
        ? "application/gzip"
        : "application/json";
    reply.writeHead(page ? 200 : 404, { "content-type": type }).end(page);
  });

  /** `scratch` is a folder for its archives' files. */
  constructor(private readonly scratch: string) {}

  get #url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Gives the variables that make it the user's registry. */
  async start(): Promise<Record<string, string>> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const own = {
      npm_config_registry: this.#url,
      NPM_CONFIG_REGISTRY: this.#url,
      PIP_INDEX_URL: `${this.#url}/simple`,
    };
    return { ...own, PIP_EXTRA_INDEX_URL: "", PIP_CONFIG_FILE: "/dev/null" };
  }

  close(): void {
    this.#server.close();
  }

  addToNpm(name: string, version: string, files: Record<string, string>): void {
    const path = `/${name}/-/${name}-${version}.tgz`;
    const manifest = { ...JSON.parse(files["package.json"] ?? ""), dist: { tarball: this.#url + path } };
    const versions = { ...this.#versions.get(name), [version]: manifest };
    this.#versions.set(name, versions);
    this.#pages.set(path, this.#archive(`${name}-${version}`, files));
    this.#pages.set(`/${name}`, JSON.stringify({ name, versions, "dist-tags": { latest: version } }));
  }

  addToPypi(name: string, version: string, files: Record<string, string>): void {
    const [top, index] = [`${name.replaceAll("-", "_")}-${version}`, `/simple/${name}/`];
    this.#pages.set(`/files/${top}.tar.gz`, this.#archive(top, files));
    this.#pages.set(index, `${this.#pages.get(index) ?? ""}<a href="/files/${top}.tar.gz">${top}.tar.gz</a>\n`);
  }

  #archive(top: string, files: Record<string, string>): Buffer {
    mkdirSync(join(this.scratch, top), { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.scratch, top, name), text);
    return execFileSync("tar", ["-cz", top], { cwd: this.scratch });
  }
}
