import { withoutCredentials } from "../models/address.js";
import { DEFAULT_MODELS } from "../models/roles.js";
import { type Endpoints, ensureEndpoints, namedEndpoints } from "../setup/endpoints.js";
import { ensureEngine } from "../setup/engine.js";
import { flagsFor } from "../setup/flags.js";
import { ensureModel, SMALL_MODELS } from "../setup/models.js";
import { privateHome } from "../setup/private-home.js";
import { terminalContext } from "../setup/terminal.js";
import { type OptionFlags, optionsFrom } from "./options.js";

export async function setupCommand(given: OptionFlags & { yes?: boolean }): Promise<number> {
  const flags = { ...(await optionsFrom(given)), yes: given.yes };
  const { env } = process;
  const context = terminalContext(flags, env);
  const named = namedEndpoints(flags.ollama, env);

  const { engine, image } = await ensureEngine(context);
  const endpoints = await ensureEndpoints(flags.ollama, context);
  try {
    const lead = await ensureModel(endpoints.urls, choices(flags.leadModel, DEFAULT_MODELS.lead), context);
    const worker = await ensureModel(endpoints.urls, choices(flags.workerModel, DEFAULT_MODELS.worker), context);
    for (const model of [flags.reviewerModel, flags.synthesisModel]) {
      if (model) await ensureModel(endpoints.urls, [model], context);
    }

    const command = [
      ...(endpoints.own && named.length > 0 ? ["env -u OLLAMA_HOST"] : []),
      "porthole triage ./logs",
      ...(given.config ? [`--config ${given.config}`] : []),
      ...flagsFor(flags.ollama?.length ? endpoints.urls : [], { lead, worker }),
    ];
    console.log(`Engine  ${engine}`);
    console.log(`Image   ${image}`);
    console.log(`Ollama  ${describe(endpoints, env)}`);
    console.log(`Models  ${lead} leads, ${worker} works`);
    console.log(`\nReady. Run:\n  ${command.join(" ")}`);
    return 0;
  } finally {
    await endpoints.own?.stop();
  }
}

/** A default may give way to a smaller model. One that the operator chose may not. */
function choices(chosen: string | undefined, byDefault: string): string[] {
  return chosen === undefined || chosen === byDefault ? [byDefault, ...SMALL_MODELS] : [chosen];
}

function describe({ urls, own }: Endpoints, env: NodeJS.ProcessEnv): string {
  return own ? `private, started for each run from ${privateHome(env).root}` : urls.map(withoutCredentials).join(", ");
}
