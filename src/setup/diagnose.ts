import { thisHost } from "../backend/engine/candidates.js";
import { statusOf } from "../backend/engine/client.js";
import { discover } from "../backend/engine/discover.js";
import { workerImageTag } from "../backend/engine/recipe.js";
import { requireUsable } from "../backend/engine/traits.js";
import { PortholeError } from "../contract/errors.js";
import { printable } from "../contract/text.js";
import { checkModels, type WantedModels } from "./diagnose-models.js";

export interface Check {
  part: "node" | "engine" | "image" | "ollama" | "openai" | "model";
  /** A run works in spite of a warning. */
  status: "ok" | "warning" | "failed";
  detail: string;
  remedy?: string;
}

export interface Wanted extends WantedModels {
  runtime?: string | undefined;
}

const OLDEST_NODE = "20.19.0";

/** Looks at each part that a run needs. It installs, builds and pulls nothing. */
export async function diagnose(wanted: Wanted): Promise<Check[]> {
  const parts = await Promise.all([
    checkEngine(wanted).catch((error) => failure("engine", error)),
    checkModels(wanted).catch((error) => failure("ollama", error)),
  ]);
  return [checkNode(process.versions.node), ...parts.flat()];
}

function failure(part: Check["part"], error: unknown): Check[] {
  if (!(error instanceof PortholeError)) throw error;
  return [
    { part: error.code === "image" ? "image" : part, status: "failed", detail: error.message, remedy: error.remedy },
  ];
}

function checkNode(version: string): Check {
  if (version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0)
    return { part: "node", status: "ok", detail: version };
  return {
    part: "node",
    status: "failed",
    detail: `${version} is too old`,
    remedy: `Install Node ${OLDEST_NODE} or later.`,
  };
}

async function checkEngine({ env, runtime, setupCommand }: Wanted): Promise<Check[]> {
  const engine = await discover(thisHost(env), { runtime });
  try {
    requireUsable(engine, runtime);
    const tag = workerImageTag();
    const built = await engine.docker
      .getImage(tag)
      .inspect()
      .catch((error) => (statusOf(error) === 404 ? undefined : Promise.reject(error)));
    const remedy = `The first run builds it. To build it now, run \`${setupCommand}\`.`;
    return [
      { part: "engine", status: "ok", detail: printable(`${engine.brand} ${engine.version}`) },
      built
        ? { part: "image", status: "ok", detail: tag }
        : { part: "image", status: "warning", detail: `${tag} is not built`, remedy },
    ];
  } finally {
    await engine.close();
  }
}
