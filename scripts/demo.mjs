// Tests a hostile package, triages an incident, and sets up whatever is missing. Other arguments go to `porthole triage`.
import { parseArgs } from "node:util";
import { bootstrap, run } from "./bootstrap.mjs";

const PROJECT = "examples/stranger";
const INCIDENT = "examples/incident";

await bootstrap(async (context, args) => {
  const { ensureEngine } = await import("../dist/setup/engine.js");
  const porthole = (...command) => {
    context.progress.say(`\n$ porthole ${command.join(" ")}\n`);
    return run([process.execPath, "dist/cli.js", ...command]);
  };
  await ensureEngine(context);
  context.progress.say("A project depends on a package that steals keys. porthole installs and tests it, and watches.");
  const tested = await porthole("test", PROJECT, "--watch");
  if (tested !== 0) return tested;
  context.progress.say("\nThe key was a decoy, there was no way out, and nothing on this machine was touched.\n");

  await showLikelyCause(context);
  const { ensureEndpoints } = await import("../dist/setup/endpoints.js");
  const url = { type: "string", multiple: true };
  const { values } = parseArgs({ args, strict: false, options: { ollama: url, openai: url } });
  const named = values.ollama?.filter((given) => typeof given === "string");
  const triage = (flags) => porthole("triage", INCIDENT, ...flags, ...args);
  if (values.openai) return triage([]);
  const { urls, own } = await ensureEndpoints(named, context);
  try {
    return await triage([...(named ? [] : ["--ollama", urls[0]]), ...(await modelFlags(urls, context))]);
  } finally {
    await own?.stop();
  }
});

/** The scan needs no model, so its answer comes before one is set up. */
async function showLikelyCause({ progress }) {
  const { dryRun, triageJob } = await import("../dist/index.js");
  const { inputs, likely_cause } = await dryRun(triageJob({ paths: [INCIDENT] }));
  progress.say(`porthole scanned the ${inputs.length} logs in ${INCIDENT}. With no model, the likely cause is:\n`);
  progress.say(`  ${likely_cause.file}:${likely_cause.line}  ${likely_cause.text}\n`);
  progress.say("Next, a model explains it. The first time, that needs a download.\n");
}

/** The defaults if they are there. Otherwise one small model, since the defaults are a download of several gigabytes. */
async function modelFlags(urls, context) {
  const { DEFAULT_MODELS } = await import("../dist/models/roles.js");
  const { withLicence } = await import("../dist/setup/catalogue.js");
  const { ensureModel, serves, SMALL_MODELS, workerChoices } = await import("../dist/setup/models.js");
  const chosen = context.env.PORTHOLE_DEMO_MODEL;
  const [worker] = await workerChoices(urls);
  if (!chosen && (await serves(urls[0], DEFAULT_MODELS.lead)) && (await serves(urls[0], worker))) return [];

  const model = await ensureModel(urls, chosen ? [chosen] : SMALL_MODELS, context);
  context.progress.say(`The demo uses ${withLicence(model)} in every role, in place of the larger defaults.`);
  return ["--lead-model", model, "--worker-model", model];
}
