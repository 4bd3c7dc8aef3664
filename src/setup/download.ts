import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { messageOf, systemCode } from "../contract/errors.js";
import { discard, type HttpResponse, httpTransport } from "../models/transport.js";
import { tunnelFor } from "../network/tunnel.js";

export interface Download {
  url: string;
  env: NodeJS.ProcessEnv;
  path: string;
  /** What the source says of the file. */
  sizeBytes?: number | undefined;
  sha256?: string | undefined;
  onProgress(doneBytes: number, totalBytes: number): void;
}

/** An answer that asking again would not change. */
export class Refused extends Error {}

const TRIES = 3;
const MAX_REDIRECTS = 10;
const SILENCE_MS = 120_000;

/**
 * Fetches a file, and gives its SHA-256. The file appears at `path` only when it is whole and checked.
 * A broken transfer goes on from where it stopped, in this call or a later one.
 */
export async function download(file: Download): Promise<string> {
  const partial = `${file.path}.partial`;
  await mkdir(dirname(file.path), { recursive: true });
  if (await sizeOf(file.path)) await rename(file.path, partial);

  for (let tries = 1; ; tries++) {
    try {
      await fetchRest(file, partial);
      break;
    } catch (error) {
      if (error instanceof Refused || systemCode(error) === "ENOSPC" || tries === TRIES) throw error;
    }
  }

  const [sizeBytes, sha256] = [await sizeOf(partial), await sha256Of(partial)];
  if (sizeBytes !== (file.sizeBytes ?? sizeBytes) || sha256 !== (file.sha256 ?? sha256)) {
    await rm(partial);
    throw new Error(`${file.url} does not match its published size or checksum`);
  }
  await rename(partial, file.path);
  return sha256;
}

export async function getText(url: string, env: NodeJS.ProcessEnv): Promise<string> {
  return text((await get(url, env)).body);
}

/** A GET that succeeded, through this machine's proxy. It fails, also in its body, when the server falls silent. */
async function get(url: string, env: NodeJS.ProcessEnv, headers: Record<string, string> = {}) {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(), SILENCE_MS).unref();
  const send = httpTransport(silence.signal, tunnelFor(env));
  async function* watched({ body }: HttpResponse): AsyncGenerator<Uint8Array> {
    for await (const chunk of body) {
      timer.refresh();
      yield chunk;
    }
  }

  for (let at = url, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await send({ url: at, method: "GET", headers: { "user-agent": "porthole", ...headers } }).catch(
      (error) => {
        const cause = silence.signal.aborted ? "no answer" : (systemCode(error) ?? messageOf(error));
        throw new Error(`${url} cannot be reached (${cause})`);
      },
    );
    const { status, headers: { location } = {} } = response;
    if (status < 300) return { ...response, body: watched(response) };
    await discard(response);
    if (status >= 400 || !location) throw new (status < 500 ? Refused : Error)(`${url} answered ${status}`);
    at = new URL(location, at).href;
  }
  throw new Refused(`${url} redirects without end`);
}

async function fetchRest(file: Download, partial: string): Promise<void> {
  // Without a checksum, nothing would show that two halves came from different versions of the file.
  const keptBytes = file.sha256 ? await sizeOf(partial) : 0;
  if (keptBytes > 0 && (await isWhole(file, partial, keptBytes))) return;

  const resumable = keptBytes > 0 && keptBytes < (file.sizeBytes ?? 0);
  const response = await get(file.url, file.env, resumable ? { range: `bytes=${keptBytes}-` } : {});
  const resumed = response.status === 206;
  const totalBytes = file.sizeBytes ?? Number(response.headers?.["content-length"] ?? 0);
  let doneBytes = resumed ? keptBytes : 0;

  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body) {
      doneBytes += chunk.length;
      file.onProgress(doneBytes, totalBytes);
      yield chunk;
    }
  }
  await pipeline(counted, createWriteStream(partial, { flags: resumed ? "a" : "w" }));
}

async function isWhole(file: Download, partial: string, keptBytes: number): Promise<boolean> {
  return file.sizeBytes === undefined ? (await sha256Of(partial)) === file.sha256 : keptBytes === file.sizeBytes;
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}
