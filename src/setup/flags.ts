import { type Server, withoutCredentials } from "../models/address.js";
import { DEFAULT_MODELS } from "../models/roles.js";

/** The flags with which another command would use these servers and models. Defaults need none. */
export function flagsFor(servers: readonly Server[], { lead, worker }: { lead?: string; worker?: string }): string[] {
  return [
    ...servers.map(({ api, url }) => `--${api} ${withoutCredentials(url)}`),
    ...(lead && lead !== DEFAULT_MODELS.lead ? [`--lead-model ${lead}`] : []),
    ...(worker && worker !== DEFAULT_MODELS.worker ? [`--worker-model ${worker}`] : []),
  ];
}
