// Sets up whatever is missing, then triages examples/incident. Other arguments go to `porthole triage`.
import { parseArgs } from "node:util";
import { bootstrap, run } from "./bootstrap.mjs";

await bootstrap(async (context, args) => {
  const { ensureEngine } = await import("../dist/setup/engine.js");
  const { ensureEndpoints } = await import("../dist/setup/endpoints.js");
  const named = parseArgs({
    args,
    strict: false,
    options: { ollama: { type: "string", multiple: true } },
  }).values.ollama?.filter((url) => typeof url === "string");

  await ensureEngine(context);
  const { urls, own } = await ensureEndpoints(named, context);
  try {
    const { lead, worker } = await chooseModels(urls, context);
    const endpoints = named ? [] : ["--ollama", urls[0]];
    const command = ["triage", "examples/incident", ...endpoints, "--lead-model", lead, "--worker-model", worker];
    context.progress.say(`\n$ porthole ${[...command, ...args].join(" ")}\n`);
    return await run([process.execPath, "dist/cli.js", ...command, ...args]);
  } finally {
    await own?.stop();
  }
});

/** The defaults if they are there. Otherwise one small model, since the defaults are a download of several gigabytes. */
async function chooseModels(urls, context) {
  const { DEFAULT_MODELS } = await import("../dist/models/roles.js");
  const { ensureModel, serves, SMALL_MODELS } = await import("../dist/setup/models.js");
  const { lead, worker } = DEFAULT_MODELS;
  const chosen = context.env.PORTHOLE_DEMO_MODEL;
  if (!chosen && (await serves(urls[0], lead)) && (await serves(urls[0], worker))) return DEFAULT_MODELS;

  const model = await ensureModel(urls, chosen ? [chosen] : SMALL_MODELS, context);
  context.progress.say(`The demo uses ${model} in every role, in place of the defaults, ${lead} and ${worker}.`);
  return { lead: model, worker: model };
}
