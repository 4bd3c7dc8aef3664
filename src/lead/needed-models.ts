import { hasTool } from "../contract/contract.js";
import { PortholeError } from "../contract/errors.js";
import type { Slicing } from "../contract/slice.js";
import type { RunContext } from "./context.js";
import { reviewerFor } from "./second-opinion.js";
import { modelOf } from "./stages.js";

/** If only hints need a model and there is none, the job goes on without their workers. */
export async function dropHintsWithNoModel(context: RunContext, { slices }: Slicing): Promise<void> {
  const { job, models, settings } = context;
  const hinters = job.workers.filter(({ hint, contract }) => hint && contract.kind === "model");
  const others = job.workers.filter((worker) => !hinters.includes(worker));
  const isAwaited = others.some(({ after }) => hinters.some(({ contract }) => after.includes(contract.worker)));
  if (isAwaited || others.length === 0 || neededModels({ job: { ...job, workers: others }, models, settings }).size > 0)
    return;
  try {
    if (slices.some((slice) => hinters.some(({ matches }) => matches(slice)))) return await checkModels(context);
  } catch (error) {
    if (!context.signal.aborted) {
      if (!(error instanceof PortholeError) || error.code !== "model") throw error;
      context.warn(`No model gave hints, which leaves the verdict as it is. ${error.message} ${error.remedy}`);
    }
  }
  job.workers = others;
}

/** Settles which model has each role, and finds a missing one before any work is done. */
export async function checkModels(context: RunContext): Promise<void> {
  if (neededModels(context).size === 0) return;
  await context.chooseModels();
  const endpoints = await context.endpoints();
  for (const model of neededModels(context)) endpoints.digest(model);
}

function neededModels({
  job,
  models,
  settings: { maxEscalations },
}: Pick<RunContext, "job" | "models" | "settings">): Set<string> {
  const thinkers = job.workers.flatMap(({ contract }) => (contract.kind === "model" ? [contract] : []));
  const mayEscalate = thinkers.length > 0 && (maxEscalations > 0 || job.recovery.diagnose);
  const needed = [
    ...thinkers.map((contract) => modelOf(models, contract)),
    thinkers.some((contract) => hasTool(contract, "delegate") && modelOf(models, contract) === models.lead) &&
      models.worker,
    (job.plan || mayEscalate) && models.lead,
    ...job.workers.flatMap(({ contract, review }) => {
      const authors = [modelOf(models, contract), ...(mayEscalate ? [models.lead] : [])];
      return review ? authors.map((author) => reviewerFor(models, author)) : [];
    }),
    job.summarise && models.synthesis,
  ];
  return new Set(needed.flatMap((model) => model || []));
}
