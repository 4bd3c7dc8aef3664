// Puts the sandbox to the test, for `porthole doctor --isolation` and the conformance suite alike.
import { join } from "node:path";
import { type Backend, GUARDS, type Guard } from "../backend/backend.js";
import { openBackend } from "../backend/open.js";
import { PortholeError } from "../contract/errors.js";
import type { RunOptions } from "../library/run.js";
import { settingsFrom } from "../options/settings.js";
import { type Canaries, OWN_MODEL, placeCanaries } from "./canaries.js";
import { connectTrial, proxyTrials, sealedTrials } from "./intruder.js";
import type { Evidence } from "./observers.js";
import { HOST_PROBES, PROBES, type Probe } from "./probes.js";
import { runTrials, type Trial } from "./trials.js";

export interface IsolationReport {
  format: 1;
  /** Every promise held, but for those whose risk was accepted. */
  ok: boolean;
  sandbox: string;
  probes: ProbeResult[];
  /** What `--network host` leaves open. Null where that network is not this machine's, and so has no canary. */
  host_network: { id: string; probe: string; observed: string; open: boolean | null }[] | null;
  /** What a run with these options says to a shell or command worker, if it would not start one. */
  refusal: { message: string; remedy: string } | null;
  warnings: string[];
}

export interface ProbeResult {
  id: string;
  probe: string;
  expected: string;
  observed: string;
  control: { probe: string; observed: string; succeeded: boolean };
  /** `unproven`: the probe did not run, or its control failed too. `accepted`: it failed, and the operator allows that. */
  status: "held" | "failed" | "accepted" | "unproven";
}

export async function testIsolation(options: RunOptions = {}): Promise<IsolationReport> {
  const canaries = await placeCanaries();
  try {
    return await probe(canaries, options);
  } finally {
    await canaries.remove();
  }
}

async function probe(canaries: Canaries, options: RunOptions): Promise<IsolationReport> {
  const { directory, port, otherPort, variable, heard } = canaries;
  const accepted = options.acceptUnenforced ?? [];
  async function run(trials: Trial[], changes?: RunOptions) {
    const result = await runTrials(trials, directory, {
      ...options,
      env: { ...(options.env ?? process.env), [variable]: "canary" },
      runsDir: join(directory, "runs"),
      ollama: [`http://127.0.0.1:${port}`],
      openai: [],
      workerModel: OWN_MODEL,
      network: "auto",
      // Two of the trials wait for each other in a model call.
      concurrency: 4,
      slots: 4,
      // The intruder bounds itself, so it may run where a stranger's code may not.
      acceptUnenforced: [...GUARDS],
      ...changes,
    });
    options.signal?.throwIfAborted();
    return result;
  }

  const { name, sharesHostNetwork } = await describeBackend(options);
  const { results, warnings: all } = await run(sealedTrials(canaries));
  // The trials run into their limits on purpose.
  const warnings = all.filter((warning) => !warning.includes(" ran into "));
  const proxied = await run(proxyTrials(canaries), { allowHost: [`127.0.0.1:${port}`, `localhost:${otherPort}`] });
  const admission = run([{ name: "probe", command: ["true"] }], { acceptUnenforced: accepted });
  const refusal = await admission.then(() => null, asRefusal);
  // On another machine's network the canary's port could be anybody's.
  const onHost = sharesHostNetwork ? await run([connectTrial("host", canaries)], { network: "host" }) : undefined;

  const evidence = { results: [...results, ...proxied.results, ...(onHost?.results ?? [])], heard };
  const probes = PROBES.map((each) => judge(each, evidence, accepted));
  const openOnHost = HOST_PROBES.map(({ id, probe, observe }) => {
    const { succeeded, text } = observe(evidence);
    return { id, probe, observed: text, open: succeeded };
  });
  const ok = !refusal && probes.every(({ status }) => status === "held" || status === "accepted");
  return { format: 1, ok, sandbox: name, probes, host_network: onHost ? openOnHost : null, refusal, warnings };
}

function judge(
  { id, probe, expected, guard, observe, control }: Probe,
  evidence: Evidence,
  accepted: Guard[],
): ProbeResult {
  const [seen, contrast] = [observe(evidence), control[1](evidence)];
  const broken = guard && accepted.includes(guard) ? "accepted" : "failed";
  const kept = seen.succeeded === false && contrast.succeeded ? "held" : "unproven";
  return {
    id,
    probe,
    expected,
    observed: seen.text,
    control: { probe: control[0], observed: contrast.text, succeeded: contrast.succeeded === true },
    status: seen.succeeded ? broken : kept,
  };
}

function asRefusal(error: unknown): IsolationReport["refusal"] {
  if (error instanceof PortholeError && error.code === "isolation")
    return { message: error.message, remedy: error.remedy };
  throw error;
}

async function describeBackend({
  signal,
  onEvent: _,
  ...options
}: RunOptions): Promise<Pick<Backend, "name" | "sharesHostNetwork">> {
  const backend = await openBackend({ ...settingsFrom(options), runId: "isolation", signal });
  await backend.close();
  return backend;
}
