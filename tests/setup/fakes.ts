import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { SetupContext } from "../../src/setup/context.js";

export const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "porthole-setup-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** An address on which a server was listening a moment ago. */
export async function deadAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}`;
}

/** A machine with an empty home, and only the programs that a test gives it. */
export function machine(overrides: Partial<SetupContext> = {}) {
  const home = scratch();
  const bin = join(home, "bin");
  mkdirSync(bin);
  const said: string[] = [];
  const context: SetupContext = {
    offline: false,
    confirm: async () => false,
    progress: {
      say: (line) => said.push(line),
      transfer: (what, done, total) => said.push(`${what} ${done}/${total}`),
    },
    ...overrides,
    env: { HOME: home, PATH: bin, ...overrides.env },
  };
  const install = (name: string, script: string) => {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return join(bin, name);
  };
  return { home, bin, cache: join(home, ".cache/porthole"), context, said, install };
}

/** A script for `install` that serves as `ollama serve` does, and tells its environment at /env. */
export const OLLAMA_PROGRAM = `exec "${process.execPath}" -e '
  require("http").createServer((request, response) =>
    response.end(JSON.stringify(request.url === "/env" ? process.env : { version: "0.24.0", models: [] })),
  ).listen(new URL(process.env.OLLAMA_HOST).port, "127.0.0.1")'`;

/** The model store of an Ollama whose library holds `library`. */
export async function fakeOllama({ has = [] as string[], library = [] as string[], version = "0.24.0" } = {}) {
  const models = new Set(has);
  const blobs = new Map<string, string>();
  const calls: { path: string; body: Record<string, unknown> }[] = [];
  const url = await listen(async (request, response) => {
    const path = request.url ?? "";
    const bytes = await buffer(request);
    const send = (...lines: object[]) => response.end(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
    if (path === "/api/version") return send({ version });
    if (path === "/api/tags") {
      return send({ models: [...models].map((name) => ({ name, remote_host: name.endsWith("cloud") ? "far" : "" })) });
    }
    if (path.startsWith("/api/blobs/")) {
      const digest = path.slice("/api/blobs/".length);
      if (request.method === "POST" && digest === `sha256:${sha256(bytes)}`) blobs.set(digest, bytes.toString());
      return response.writeHead(blobs.has(digest) ? 200 : 404).end();
    }
    const body = JSON.parse(bytes.toString());
    const model = body.model ?? body.name;
    calls.push({ path, body });
    if (path === "/api/pull" && !library.includes(model)) return send({ error: "pull model manifest: no such host" });
    if (path === "/api/delete") models.delete(model);
    else models.add(model);
    return send(...(path === "/api/pull" ? [{ status: "pulling a1", total: 8, completed: 4 }] : []), {
      status: "success",
    });
  });
  return { url, models, blobs, calls };
}
