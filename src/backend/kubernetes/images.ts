import { PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import { StartError, WORKER } from "../backend.js";
import { type Overrides, shipped } from "../engine/recipe.js";
import type { Launcher } from "./launcher.js";
import { persist, startProbe } from "./probe.js";
import { containerOf } from "./status.js";

const MAX_TAG_CHARS = 128;

const WORKER_HASH = `
  const fs = require("fs"), hash = require("crypto").createHash("sha256");
  const answer = () => fs.existsSync("${WORKER}") && hash.update(fs.readFileSync("${WORKER}")).digest("hex");`;

export interface WorkerImage {
  /** Its digest, which unlike a tag cannot come to mean another image. */
  id: string;
  /** What Pods ask for. */
  image: string;
}

/** A cluster cannot build, so the worker on another base is looked for beside the default one, under a longer tag. */
export function referenceFor(defaultImage: string, name: string | undefined): string {
  if (name === undefined) return defaultImage;
  const { repository, tag = "latest" } = parts(defaultImage);
  const whole = `${tag}-${name.replace(/[^\w.-]/g, "-")}`;
  return `${repository}:${whole.length > MAX_TAG_CHARS ? `${whole.slice(0, 100)}-${sha256(whole).slice(0, 16)}` : whole}`;
}

/** Runs the image once, to learn its digest and to see that it holds this version's worker. */
export async function inspectImage(
  launcher: Launcher,
  reference: string,
  name: string | undefined,
  overrides: Overrides,
): Promise<WorkerImage> {
  const build = `Build it with \`porthole image build ${name ? `${name} ` : ""}--tag ${reference.split("@")[0]}\`.`;
  const { hash, found } = await persist(async () => {
    const probe = await startProbe(launcher, { image: reference, role: "worker" }, WORKER_HASH);
    return { hash: await probe.ask().finally(probe.destroy), found: containerOf(probe.pod)?.imageID ?? "" };
  }).catch((cause: unknown) => {
    throw explain(cause, reference, build);
  });
  if (hash !== sha256(shipped("dist/worker.cjs", overrides))) {
    const holds = hash ? "the worker of another version of porthole" : "no worker";
    const remedy = `${build} Push it under a new tag, since nodes keep what they have pulled.`;
    throw new PortholeError("image", `The image ${reference} holds ${holds}.`, remedy);
  }
  const id = /sha256:[0-9a-f]{64}$/.exec(found)?.[0] ?? found;
  // An image that was loaded into a node, and not pulled, cannot be asked for by its digest.
  const { repository } = parts(reference);
  return { id, image: found.endsWith(`${repository}@${id}`) ? `${repository}@${id}` : reference };
}

function explain(cause: unknown, reference: string, build: string): unknown {
  if (cause instanceof PortholeError && cause.code === "image") {
    return new PortholeError("image", cause.message, `${build} ${cause.remedy}`, { cause });
  }
  if (!(cause instanceof StartError)) return cause;
  if (cause.message.includes("/porthole/lib/")) {
    return new PortholeError("image", `The image ${reference} holds no worker of this version of porthole.`, build, {
      cause,
    });
  }
  const remedy = "`kubectl get events` and `kubectl describe quota` in the namespace say more.";
  return new PortholeError("engine", `The cluster cannot start a Pod (${cause.kind}): ${cause.message}`, remedy, {
    cause,
  });
}

function parts(reference: string): { repository: string; tag?: string } {
  const [, repository = "", tag] = /^(.*?)(?::([^:/@]+))?(?:@.*)?$/s.exec(reference) ?? [];
  return { repository, tag };
}
