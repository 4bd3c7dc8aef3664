export const DEFAULT_MODELS = { lead: "qwen2.5:7b", worker: "qwen2.5:3b" } as const;

export type Role = "lead" | "worker" | "reviewer" | "synthesis";

export type Models = Record<Role, string>;

/** A contract names a role or a model. */
export function modelFor(models: Models, roleOrName: string): string {
  return Object.hasOwn(models, roleOrName) ? models[roleOrName as Role] : roleOrName;
}
