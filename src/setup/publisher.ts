import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import * as z from "zod";
import { parseJson } from "../contract/json.js";
import { cacheHome } from "../host/home.js";
import { ollamaAt } from "../models/client.js";
import { HttpError } from "../models/response.js";
import { type Recipe, withLicence } from "./catalogue.js";
import type { SetupContext } from "./context.js";
import { download, getText } from "./download.js";
import { privateHome } from "./private-home.js";

const Listing = z.array(
  z.object({ path: z.string(), size: z.number(), lfs: z.object({ oid: z.string() }).optional() }),
);

/** What Ollama's converter reads. No name that matches can leave the download folder. */
const NEEDED =
  /^(model[\w-]*\.safetensors|(config|generation_config|tokenizer|tokenizer_config|added_tokens|special_tokens_map)\.json)$/;

/** Makes `model` on the Ollama at `url` from its publisher's weights. What was fetched is kept until that succeeds. */
export async function importModel(url: string, model: string, recipe: Recipe, context: SetupContext): Promise<void> {
  const { env, progress } = context;
  const hub = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const folder = join(cacheHome(env), "downloads", recipe.repository.replace("/", "--"));

  progress.say(`Fetching ${withLicence(model)} from ${hub}/${recipe.repository}`);
  const files: Record<string, string> = {};
  for (const { path: name, size, lfs } of await listFiles(hub, recipe.repository, env)) {
    const path = join(folder, name);
    const sha256 = await download({
      url: `${hub}/${recipe.repository}/resolve/main/${name}`,
      env,
      path,
      sizeBytes: size,
      sha256: lfs?.oid,
      onProgress: (done, total) => lfs && progress.transfer(name, done, total),
    });
    files[name] = `sha256:${sha256}`;
    await upload(`${url}/api/blobs/${files[name]}`, path);
  }

  progress.say(`Converting ${model} to ${recipe.quantize}, which can take a few minutes`);
  await convert(url, model, files, recipe);

  // Ollama has no call that deletes an upload. A store other than the private one drops it at a later start.
  const uploads = Object.values(files).map((digest) =>
    join(privateHome(env).models, "blobs", digest.replace(":", "-")),
  );
  for (const path of [folder, ...uploads]) await rm(path, { recursive: true, force: true });
}

async function listFiles(hub: string, repository: string, env: NodeJS.ProcessEnv): Promise<z.infer<typeof Listing>> {
  const json = parseJson(await getText(`${hub}/api/models/${repository}/tree/main`, env));
  const listing = Listing.safeParse("value" in json && json.value);
  const files = listing.data?.filter((file) => NEEDED.test(file.path)) ?? [];
  if (files.some((file) => file.path.endsWith(".safetensors"))) return files;
  throw new Error(`${hub} lists no weights for ${repository}`);
}

async function upload(blobUrl: string, path: string): Promise<void> {
  const send = (method: "HEAD" | "POST") =>
    new Promise<IncomingMessage>((resolve, reject) => {
      const request = (blobUrl.startsWith("https:") ? httpsRequest : httpRequest)(blobUrl, { method }, resolve);
      pipeline(method === "POST" ? createReadStream(path, { highWaterMark: 1 << 20 }) : [], request).catch(reject);
      request.on("error", reject);
    });
  if ((await send("HEAD")).resume().statusCode === 200) return;
  const response = await send("POST");
  const [status, body] = [response.statusCode ?? 0, await text(response)];
  if (status >= 300) throw new HttpError(status, body);
}

/** Done in one call, this would leave the full-size model in the store, with no name to delete it by. */
async function convert(url: string, model: string, files: Record<string, string>, recipe: Recipe): Promise<void> {
  const { quantize, template, stop } = recipe;
  const ollama = ollamaAt(url);
  // The client passes `files` on, though its types do not name it.
  const fullSize = { model: `porthole-import-${model}`, files };
  await ollama.create(fullSize);
  try {
    await ollama.create({ model, from: fullSize.model, quantize, template, parameters: { stop } });
  } finally {
    await ollama.delete({ model: fullSize.model });
  }
}
