import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { cacheHome } from "../contract/home.js";
import { ollamaAt } from "../models/client.js";
import type { Recipe } from "./catalogue.js";
import type { SetupContext } from "./context.js";
import { download, get } from "./download.js";

const Listing = z.array(
  z.object({ path: z.string(), size: z.number(), lfs: z.object({ oid: z.string() }).optional() }),
);

/** What Ollama's converter reads. No name that matches can leave the download folder. */
const NEEDED =
  /^(model[\w-]*\.safetensors|(config|generation_config|tokenizer|tokenizer_config|added_tokens|special_tokens_map)\.json)$/;

/** Makes `model` on the Ollama at `url` from its publisher's weights. A download that broke off is kept for next time. */
export async function importModel(url: string, model: string, recipe: Recipe, context: SetupContext): Promise<void> {
  const { env, progress } = context;
  const hub = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const folder = join(cacheHome(env), "downloads", recipe.repository.replace("/", "--"));

  progress.say(`Fetching ${model} from ${hub}/${recipe.repository}`);
  const files: Record<string, string> = {};
  for (const { path: name, size, lfs } of await listFiles(hub, recipe.repository)) {
    const path = join(folder, name);
    const sha256 = await download({
      url: `${hub}/${recipe.repository}/resolve/main/${name}`,
      path,
      sizeBytes: size,
      sha256: lfs?.oid,
      onProgress: (done, total) => lfs && progress.transfer(name, done, total),
    });
    files[name] = await upload(url, path, sha256);
  }

  progress.say(`Converting ${model} to ${recipe.quantize}, which can take a few minutes`);
  const { quantize, template, stop } = recipe;
  // The client passes `files` on, though its types do not name it.
  const request = { model, files, quantize, template, parameters: { stop }, stream: true as const };
  for await (const _ of await ollamaAt(url).create(request));
  await rm(folder, { recursive: true, force: true });
}

async function listFiles(hub: string, repository: string): Promise<z.infer<typeof Listing>> {
  const response = await get(`${hub}/api/models/${repository}/tree/main`);
  const listing = Listing.safeParse(await response.json().catch(() => undefined));
  const files = listing.data?.filter((file) => NEEDED.test(file.path)) ?? [];
  if (files.some((file) => file.path.endsWith(".safetensors"))) return files;
  throw new Error(`${hub} lists no weights for ${repository}`);
}

/** Sends a file to Ollama's store, and gives the digest by which it is known there. */
async function upload(url: string, path: string, sha256: string): Promise<string> {
  const digest = `sha256:${sha256}`;
  const blob = `${url}/api/blobs/${digest}`;
  if ((await fetch(blob, { method: "HEAD" })).ok) return digest;

  // To be able to follow a redirect, `fetch` would keep the whole body in memory.
  const body = createReadStream(path, { highWaterMark: 1 << 20 });
  const response = await fetch(blob, { method: "POST", body, duplex: "half", redirect: "error" });
  if (!response.ok) throw new Error(`Ollama did not take ${path}: ${response.status} ${await response.text()}`);
  return digest;
}
