import { messageOf, PortholeError } from "../../contract/errors.js";
import { sha256 } from "../../contract/protocol.js";
import { StartError, WORKER } from "../backend.js";
import { type Overrides, shipped } from "../engine/recipe.js";
import type { Launcher } from "./launcher.js";
import type { PodImage } from "./manifests.js";
import { askOnce } from "./probe.js";
import { containerOf } from "./status.js";

const MAX_TAG_CHARS = 128;

/** Nothing says what an image was built for, so one that does not run is tried on each kind of node. */
const ARCHITECTURES = [undefined, "amd64", "arm64"];
const WRONG_ARCHITECTURE =
  /exec format error|no match(ing)? (for platform|manifest)|no image found in|ended as it started: Error/;

const DESCRIBE = `
  const fs = require("fs"), hash = require("crypto").createHash("sha256");
  const answer = () => ({
    hash: fs.existsSync("${WORKER}") && hash.update(fs.readFileSync("${WORKER}")).digest("hex"),
    architecture: { x64: "amd64", ppc64: "ppc64le" }[process.arch] ?? process.arch,
  });`;

export interface WorkerImage extends PodImage {
  /** Its digest, which unlike a tag cannot come to mean another image. */
  id: string;
}

/** A cluster cannot build, so the worker on another base is looked for beside the default one, under a longer tag. */
export function referenceFor(defaultImage: string, name: string | undefined): string {
  if (name === undefined) return defaultImage;
  const { repository, tag = "latest" } = parts(defaultImage);
  const whole = `${tag}-${name.replace(/[^\w.-]/g, "-")}`;
  return `${repository}:${whole.length > MAX_TAG_CHARS ? `${whole.slice(0, 100)}-${sha256(whole).slice(0, 16)}` : whole}`;
}

/** Runs the image once, to learn its digest and its architecture, and to see that it holds this version's worker. */
export async function inspectImage(
  launcher: Launcher,
  reference: string,
  name: string | undefined,
  overrides: Overrides,
): Promise<WorkerImage> {
  const build = `Build it with \`porthole image build ${name ? `${name} ` : ""}--tag ${reference.split("@")[0]}\`.`;
  const { pod, answer } = await runOnAnyNode(launcher, reference).catch((cause: unknown) => {
    throw explain(cause, reference, build);
  });
  const { hash, architecture } = answer as { hash: string | false; architecture: string };
  const found = containerOf(pod)?.imageID ?? "";
  if (hash !== sha256(shipped("dist/worker.cjs", overrides))) {
    const holds = hash ? "the worker of another version of porthole" : "no worker";
    const remedy = `${build} Push it under a new tag, since nodes keep what they have pulled.`;
    throw new PortholeError("image", `The image ${reference} holds ${holds}.`, remedy);
  }
  const id = /sha256:[0-9a-f]{64}$/.exec(found)?.[0] ?? found;
  // An image that was loaded into a node, and not pulled, cannot be asked for by its digest.
  const { repository } = parts(reference);
  return { id, image: found.endsWith(`${repository}@${id}`) ? `${repository}@${id}` : reference, architecture };
}

/** If no node runs it, the first failure is the one that says why. */
async function runOnAnyNode(launcher: Launcher, image: string): ReturnType<typeof askOnce> {
  let first: unknown;
  for (const architecture of ARCHITECTURES) {
    try {
      return await askOnce(launcher, { image, architecture }, DESCRIBE);
    } catch (error) {
      first ??= error;
      const noSuchNode = architecture && error instanceof StartError && error.kind === "unschedulable";
      if (!noSuchNode && !WRONG_ARCHITECTURE.test(messageOf(error))) throw error;
    }
  }
  throw first;
}

function explain(cause: unknown, reference: string, build: string): unknown {
  if (WRONG_ARCHITECTURE.test(messageOf(cause))) {
    const message = `The image ${reference} runs on no node, so it may be for another architecture: ${messageOf(cause)}`;
    const remedy = `${build} Use an engine of the nodes' architecture, which DOCKER_HOST can name.`;
    return new PortholeError("image", message, remedy, { cause });
  }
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
