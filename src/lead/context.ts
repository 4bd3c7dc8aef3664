import { openBackend } from "../backend/open.js";
import type { Settings } from "../options/settings.js";
import { Cache } from "../runs/cache.js";
import type { RunRecord } from "../runs/record.js";
import { type Caller, type OpenBackend, RunScope } from "../workspace/scope.js";
import type { Job } from "./job.js";
import { TokenBudget } from "./scheduling/token-budget.js";

/** What the lead works with for the length of one job's run. */
export class RunContext extends RunScope {
  readonly startedMs = Date.now();
  readonly tokens: TokenBudget;
  readonly cache: Cache;
  /** The operator's choice, until a worker has shown that the host network does not lead to the model. */
  network: Settings["network"];

  constructor(
    readonly job: Job,
    settings: Settings,
    record: RunRecord,
    caller: Caller,
    backend: OpenBackend = openBackend,
  ) {
    super(settings, record, caller, (options) => backend({ ...options, layeredImages: job.layeredImages }));
    const { seconds, tokens = Infinity } = job.budget;
    this.network = settings.network;
    this.tokens = new TokenBudget(tokens);
    this.cache = Cache.open(settings.cache, settings.env, job.slicer.roots);
    const timer = seconds && setTimeout(() => this.abort(`the run's ${seconds} s were spent`), seconds * 1000);
    this.onClose(() => {
      clearTimeout(timer);
      this.cache.trim();
    });
  }
}
