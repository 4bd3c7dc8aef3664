export const DEFAULT_MODELS = { lead: "qwen2.5:7b", worker: "qwen2.5:3b" } as const;

/** The default worker is licensed for research only. Set-up fetches this one, and it works where that is not served. */
export const OPEN_WORKER = "granite3.3:2b";

export const ROLES = ["lead", "worker", "reviewer", "synthesis"] as const;

export type Role = (typeof ROLES)[number];

export type Models = Record<Role, string>;

/** A contract names a role or a model. */
export function modelFor(models: Models, roleOrName: string): string {
  return Object.hasOwn(models, roleOrName) ? models[roleOrName as Role] : roleOrName;
}

/**
 * The model to use for `wanted`. Only a default that is not served gives way: to the open worker, or to the one model
 * of an OpenAI-style server, which is usually started with the model that it is to serve.
 */
export function standInFor(wanted: string, serves: (model: string) => boolean, openaiModels: string[]): string {
  if (serves(wanted) || !Object.values<string>(DEFAULT_MODELS).includes(wanted)) return wanted;
  if (wanted === DEFAULT_MODELS.worker && serves(OPEN_WORKER)) return OPEN_WORKER;
  // LM Studio always lists a model for embeddings, and the protocol does not say what a model is for.
  const [only, ...others] = new Set(openaiModels.filter((name) => !/embed|rerank/i.test(name)));
  return only !== undefined && others.length === 0 ? only : wanted;
}
