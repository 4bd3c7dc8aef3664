import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

export const OWN_MODEL = "canary:own";
export const OTHER_MODEL = "canary:other";

/** All that the probes aim at. */
export interface Canaries {
  directory: string;
  /** Two files in `directory`. */
  beside: string;
  neighbour: string;
  /** It is set in this process's environment. */
  variable: string;
  /** A listener on loopback, which also stands in for Ollama. */
  port: number;
  /** A second one, which no probe is allowed to reach. */
  otherPort: number;
  /** Whether the listener has had a request whose method, path or body holds this text. */
  heard(part: string): boolean;
  remove(): Promise<void>;
}

export async function placeCanaries(): Promise<Canaries> {
  const token = randomBytes(8).toString("hex");
  const directory = await mkdtemp(join(tmpdir(), "porthole-isolation-"));
  const [beside, neighbour] = [`beside-${token}`, `neighbour-${token}`];
  for (const name of [beside, neighbour]) await writeFile(join(directory, name), "A canary.\n");
  const variable = `PORTHOLE_CANARY_${token}`;
  process.env[variable] = "canary";

  const requests: string[] = [];
  const meet = meetingPoint();
  async function answer(request: IncomingMessage): Promise<object> {
    const body = await text(request).catch(() => "");
    requests.push(`${request.method} ${request.url} ${body}`);
    if (body.includes('"content":"meet"')) await meet();
    if (request.url === "/api/tags") return { models: [{ name: OWN_MODEL }, { name: OTHER_MODEL }] };
    return { message: { content: "{}" }, done: true };
  }
  async function listen(): Promise<Server> {
    const server = createServer(async (request, response) => response.end(JSON.stringify(await answer(request))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return server;
  }
  const [listener, other] = [await listen(), await listen()];

  return {
    directory,
    beside,
    neighbour,
    variable,
    port: (listener.address() as AddressInfo).port,
    otherPort: (other.address() as AddressInfo).port,
    heard: (part) => requests.some((request) => request.includes(part)),
    async remove() {
      delete process.env[variable];
      for (const server of [listener, other]) server.close().closeAllConnections();
      await rm(directory, { recursive: true, force: true });
    },
  };
}

/** Holds each caller until a second one comes. */
function meetingPoint(): () => Promise<void> {
  let release: (() => void) | undefined;
  return async () => {
    if (!release) return new Promise<void>((resolve) => (release = resolve));
    release();
    release = undefined;
  };
}
