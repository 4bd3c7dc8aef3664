// What is known to go wrong with particular servers, and with particular models on them.
import type { ServedModel } from "./probe.js";

/** Servers before 0.12.6 ignore the request not to truncate. */
export function truncatesSilently(version: string | undefined): boolean {
  return isBefore(version, "0.12.6");
}

/**
 * Before 0.30, Ollama waits for ever for a runner that dies as it starts, and sends no reply. It lists a model as
 * running once the runner is up. Later versions report such a death, and list the model only when it has loaded.
 */
export function hangsOnDeadRunner(version: string | undefined): boolean {
  return isBefore(version, "0.30.0");
}

/** The slots of llama-server and LM Studio can share one context. When it is full, every call in it fails with a 500. */
export function overflowedSharedContext(reason: string): boolean {
  return /context size has been exceeded/i.test(reason);
}

/** gpt-oss gives an empty answer when it is told not to think. */
export function mustThink(name: string, model: ServedModel | undefined): boolean {
  return /gpt-?oss/i.test(`${name} ${model?.family}`);
}

/** Why the server will not hold this model to a schema, if that is known beforehand. */
export function whySchemaIsIgnored(name: string, model: ServedModel, version: string | undefined): string | undefined {
  if (model.format === "safetensors" || /[:-]mlx\b/i.test(name))
    return "Ollama may not apply a schema to an MLX model. Choose a GGUF build of it.";
  if (/qwen3\.?5|gemma4/i.test(`${name} ${model.family}`) && isBefore(version, "0.21.1"))
    return `Ollama ${version} does not apply a schema to it. Upgrade to 0.21.1 or later.`;
  return undefined;
}

/** A build from source calls itself 0.0.0. */
function isBefore(version: string | undefined, release: string): boolean {
  return version !== undefined && version !== "0.0.0" && version.localeCompare(release, "en", { numeric: true }) < 0;
}
