// One service: a sandbox of its own, in which its image's entry point is a command like any other.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { shipped } from "../../backend/engine/recipe.js";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { parseJson } from "../../contract/json.js";
import { ownProgram } from "../../contract/runtime.js";
import { SERVICE_DATA, SERVICE_FACTS, SERVICE_SEEDS, type ServiceFacts } from "../../contract/service.js";
import { clip, printable } from "../../contract/text.js";
import { isUnder } from "../../host/paths.js";
import { redact } from "../../material/redact.js";
import { Capture } from "../capture.js";
import { type CommandEnd, type RunOptions, runCommand } from "../command.js";
import { describeLimit } from "../limits.js";
import type { Sandbox } from "../sandbox.js";
import type { ServicePlan } from "./plan.js";
import { Readiness, sighting } from "./readiness.js";

const READY_S = 180;
const HEALTH_CHECK_S = 30;
const HEALTH_PAUSE_MS = 250;
const MAX_PORTS = 128;
const MAX_HELPER_BYTES = 32 * 2 ** 20;
const LOG_BYTES = 8192;
const LAST_LINES = 8;

const words = z.array(z.string());
const facts: z.ZodType<ServiceFacts> = z.object({
  entrypoint: words,
  command: words,
  env: z.record(z.string(), z.string()),
  directory: z.string(),
  ports: z.array(z.int().min(1).max(65_535)),
  health: words,
  folders: z.record(z.string(), z.string()),
});

export class Service {
  readonly #log = new Capture(0, LOG_BYTES);
  readonly #ended = new AbortController();
  #facts!: ServiceFacts;
  #listening: number[] = [];
  #commands = 0;
  /** What it was last seen waiting for. */
  #obstacle = "nothing listens";

  constructor(
    readonly plan: ServicePlan,
    readonly box: Sandbox,
  ) {}

  /** Those that it is said to have, and once it is ready those that it was found to have. */
  get ports(): number[] {
    if (this.plan.isStep) return [];
    const named = [...this.plan.ports.map(({ port }) => port), ...this.#facts.ports];
    return [...new Set([...named, ...this.#listening])].slice(0, MAX_PORTS);
  }

  /** Fills its folders, and learns how its image is started. */
  async prepare(): Promise<void> {
    const folders = this.plan.volumes.map((path) => SERVICE_DATA + path);
    for await (const said of this.#ask({ task: "prepare", facts: SERVICE_FACTS, seeds: SERVICE_SEEDS, folders })) {
      const parsed = facts.safeParse(said);
      if (parsed.success) this.#facts = parsed.data;
    }
    if (!this.#facts) throw this.#failure("could not be given its files", "Raise --scratch if it lacks room.");
  }

  /** Resolves once it is ready. If it ends after that, the operator is warned. */
  async start(): Promise<void> {
    const { plan, box } = this;
    const argv = [
      ...(plan.entrypoint ?? this.#facts.entrypoint),
      ...(plan.command ?? (plan.entrypoint ? [] : this.#facts.command)),
    ];
    if (argv.length === 0) throw this.#failure("has no command", "Use an image that starts a server.");
    const ending = this.#runAsImage(argv, { onOutput: (chunk) => this.#log.add(chunk) })
      .then(
        (end) => this.#describe(end),
        (error: unknown) => `was lost (${messageOf(error)})`,
      )
      .finally(() => this.#ended.abort());

    // Not AbortSignal.timeout: held only by `any`, it can be collected before it fires.
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), READY_S * 1000).unref();
    const until = AbortSignal.any([late.signal, this.#ended.signal]);
    if (await this.#becomesReady(until).finally(() => clearTimeout(timer))) {
      void ending.then((how) => {
        const wasStopped = box.channel.fault?.failure === "cancelled";
        if (how && !wasStopped) box.scope.warn(`The service ${plan.name} ${how}.${this.#lastLines(" | ")}`);
      });
    } else if (this.#ended.signal.aborted) {
      const how = await ending;
      const remedy = "It gets the --env variables, and runs with no network, as a user that is not root.";
      if (how) throw this.#failure(`${how} before it was ready`, remedy);
    } else {
      const remedy = "Give it the variables that it needs with --env, or a `healthcheck` that can pass.";
      throw this.#failure(`was not ready after ${READY_S} s: ${this.#obstacle}`, remedy);
    }
  }

  async #becomesReady(until: AbortSignal): Promise<boolean> {
    if (this.plan.isStep) {
      this.#obstacle = "it has not ended";
      if (!until.aborted) await once(until, "abort");
      return false;
    }
    const [kind, ...test] = this.plan.health ?? this.#facts.health;
    const check = { CMD: test, "CMD-SHELL": ["/bin/sh", "-c", test.join(" ")] }[kind ?? ""];
    const readiness = new Readiness(this.ports, check !== undefined);
    // A health check may pass on a temporary server, so it is asked only when the ports look right, and they must still.
    let health: Promise<unknown> | undefined;
    let isHealthy = check === undefined;
    for await (const said of this.#ask({ task: "watch" }, until)) {
      const seen = sighting.safeParse(said).data;
      if (!seen || !readiness.isReady(seen, performance.now())) continue;
      this.#listening = seen.listeners.map(({ port }) => port);
      if (isHealthy) return !until.aborted;
      if (!check) continue;
      health ??= this.#passes(check, until).then((passes) => ([isHealthy, health] = [passes, undefined]));
    }
    if (!until.aborted) await once(until, "abort");
    return false;
  }

  async #passes(check: string[], signal: AbortSignal): Promise<boolean> {
    const said = new Capture(0, LOG_BYTES);
    const options: RunOptions = { signal, timeoutSeconds: HEALTH_CHECK_S, onOutput: (chunk) => said.add(chunk) };
    const end = await this.#runAsImage(check, options).catch(() => undefined);
    if (end?.exit_code === 0) return true;
    if (!signal.aborted) this.#obstacle = `its health check fails (${printable(redact(said.lastWords()).text)})`;
    return sleep(HEALTH_PAUSE_MS, false);
  }

  /** Undefined for the good end of a service that is meant to end. */
  #describe({ exit_code, stopped }: CommandEnd): string | undefined {
    const { isStep, entrypoint, command, ports } = this.plan;
    if (stopped === "memory") return `ended at ${describeLimit("memory", this.box.plan.contract.budget)}`;
    const mayEnd = isStep || ((entrypoint ?? command) !== undefined && ports.length === 0 && !this.#listening[0]);
    return exit_code === 0 && mayEnd ? undefined : `exited with code ${exit_code}`;
  }

  /** A volume is a folder in memory, under another path, so a word or a variable that names it is made to name that. */
  #runAsImage(argv: string[], options: RunOptions): Promise<CommandEnd> {
    const { volumes, directory = this.#facts.directory } = this.plan;
    const linked = Object.keys(this.#facts.folders);
    const needsMoving = (path: string) =>
      volumes.some((volume) => volume !== "/" && isUnder(path, volume)) &&
      !["/tmp", ...linked].some((folder) => isUnder(path, folder));
    const moved = (word: string) =>
      word.replace(/(?<=^|^-[\w.-]+=)\/[^:\s]*$/, (path) => (needsMoving(path) ? SERVICE_DATA + path : path));
    const env = Object.entries({ ...this.#facts.env, ...this.plan.env }).map(([name, value]) => [name, moved(value)]);
    return this.#run(argv.map(moved), { ...options, cwd: moved(directory), env: Object.fromEntries(env) });
  }

  /** Runs images/service.cjs, and gives each line that it prints. The service can forge them, and harm only itself. */
  async *#ask(request: object, until?: AbortSignal): AsyncGenerator<unknown> {
    const [output, done] = [new PassThrough(), new AbortController()];
    let bytes = 0;
    const running = this.#run([...ownProgram("node"), "--openssl-config=/dev/null", "-", JSON.stringify(request)], {
      stdin: shipped("images/service.cjs"),
      signal: until ? AbortSignal.any([until, done.signal]) : done.signal,
      onOutput: (chunk, stream) => {
        bytes += chunk.length;
        if (bytes > MAX_HELPER_BYTES) done.abort();
        else if (stream === "stdout") output.write(chunk);
        else this.#log.add(chunk);
      },
    });
    void Promise.allSettled([running]).then(() => output.end());
    try {
      for await (const line of createInterface({ input: output })) {
        const json = parseJson(line);
        if ("value" in json) yield json.value;
      }
    } finally {
      done.abort();
    }
  }

  /** Not through the sandbox's own `run`: these are not the user's commands, and stay out of the record. */
  #run(program: string[], options: RunOptions): Promise<CommandEnd> {
    return runCommand(this.box.channel, { command: ++this.#commands, program }, options);
  }

  #failure(what: string, remedy: string): PortholeError {
    const { name, image } = this.plan;
    return new PortholeError("input", `The service ${name} (${image}) ${what}.${this.#lastLines("\n  ")}`, remedy);
  }

  #lastLines(separator: string): string {
    const lines = redact(this.#log.bytes().toString())
      .text.split("\n")
      .filter((line) => line.trim());
    const last = lines.slice(-LAST_LINES).map((line) => clip(printable(line), 300));
    if (last.length === 0) return " It printed nothing.";
    return ` Its last lines:${separator.includes("\n") ? separator : " "}${last.join(separator)}`;
  }
}
