import { withoutCredentials } from "../models/address.js";
import { DEFAULT_MODELS } from "../models/roles.js";

/** The flags with which another command would use these endpoints and models. Defaults need none. */
export function flagsFor(endpoints: readonly string[], { lead, worker }: { lead: string; worker: string }): string[] {
  return [
    ...endpoints.map((url) => `--ollama ${withoutCredentials(url)}`),
    ...(lead === DEFAULT_MODELS.lead ? [] : [`--lead-model ${lead}`]),
    ...(worker === DEFAULT_MODELS.worker ? [] : [`--worker-model ${worker}`]),
  ];
}
