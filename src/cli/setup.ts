import { namedServers, ollamaServer, withoutCredentials } from "../models/address.js";
import { DEFAULT_MODELS } from "../models/roles.js";
import type { Options } from "../options/settings.js";
import { withLicence } from "../setup/catalogue.js";
import type { SetupContext } from "../setup/context.js";
import { type Endpoints, ensureEndpoints } from "../setup/endpoints.js";
import { ensureEngine } from "../setup/engine.js";
import { flagsFor } from "../setup/flags.js";
import { ensureModel, SMALL_MODELS, workerChoices } from "../setup/models.js";
import { privateHome } from "../setup/private-home.js";
import { terminalContext } from "../setup/terminal.js";
import { type OptionFlags, optionsFrom } from "./options.js";

type SetupFlags = Options & { config?: string };

/** What set-up tells of the models, and the command that would use them. */
interface Ready {
  rows: string[];
  command: string[];
}

export async function setupCommand(given: OptionFlags & { yes?: boolean }): Promise<number> {
  const flags = { ...(await optionsFrom(given)), yes: given.yes, config: given.config };
  const context = terminalContext(flags, process.env);
  const { engine, image } = await ensureEngine(context);
  const { rows, command } = flags.openai?.length ? leaveToServers(flags) : await prepareOllama(flags, context);
  console.log([`Engine  ${engine}`, `Image   ${image}`, ...rows].join("\n"));
  console.log(`\nReady. Run:\n  ${command.join(" ")}`);
  return 0;
}

/** OpenAI's protocol has no call that fetches a model. */
function leaveToServers(flags: SetupFlags): Ready {
  const named = flagsFor(namedServers(flags, {}), { lead: flags.leadModel, worker: flags.workerModel });
  return {
    rows: [`Models  left to the server; \`porthole doctor ${named.join(" ")}\` checks them`],
    command: [...triageCommand(flags), ...named],
  };
}

async function prepareOllama(flags: SetupFlags, context: SetupContext): Promise<Ready> {
  const { env } = context;
  const endpoints = await ensureEndpoints(flags.ollama, context);
  const { urls, own } = endpoints;
  try {
    const lead = await ensureModel(urls, leadChoices(flags.leadModel), context);
    const worker = await ensureModel(
      urls,
      flags.workerModel ? [flags.workerModel] : await workerChoices(urls),
      context,
    );
    for (const model of [flags.reviewerModel, flags.synthesisModel]) {
      if (model) await ensureModel(urls, [model], context);
    }
    return {
      rows: [`Ollama  ${describe(endpoints, env)}`, `Lead    ${withLicence(lead)}`, `Worker  ${withLicence(worker)}`],
      command: [
        ...(own && env.OLLAMA_HOST ? ["env -u OLLAMA_HOST"] : []),
        ...triageCommand(flags),
        ...flagsFor(flags.ollama?.length ? urls.map(ollamaServer) : [], { lead, worker }),
      ],
    };
  } finally {
    await own?.stop();
  }
}

function triageCommand({ config }: SetupFlags): string[] {
  return ["porthole triage ./logs", ...(config ? [`--config ${config}`] : [])];
}

/** A default may give way to a smaller model. One that the operator chose may not. */
function leadChoices(chosen: string = DEFAULT_MODELS.lead): string[] {
  return chosen === DEFAULT_MODELS.lead ? [chosen, ...SMALL_MODELS] : [chosen];
}

function describe({ urls, own }: Endpoints, env: NodeJS.ProcessEnv): string {
  return own ? `private, started for each run from ${privateHome(env).root}` : urls.map(withoutCredentials).join(", ");
}
