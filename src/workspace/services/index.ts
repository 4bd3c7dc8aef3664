// The services of one workspace. No two containers share a network: the lead carries each connection between them.
import type { Duplex } from "node:stream";
import type { CommandContract } from "../../contract/contract.js";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { asService } from "../../contract/service.js";
import { printable } from "../../contract/text.js";
import { boxSpecFor } from "../admission.js";
import { Sandbox, type SandboxPlan } from "../sandbox.js";
import type { RunScope } from "../scope.js";
import { planServices } from "./choose.js";
import type { ServicePlan } from "./plan.js";
import { Service } from "./service.js";

const LOCALHOST = "127.0.0.1";
const OPEN_FILES = 4096;

/** How long a service outlasts a lead that has fallen silent, as one at a breakpoint does. */
const PATIENCE_MS = 30 * 60_000;

export class Services {
  readonly #running = new Map<ServicePlan, Service>();
  readonly #stop = new AbortController();
  #starting: Promise<unknown> | undefined;

  private constructor(
    private readonly scope: RunScope,
    private readonly workspace: SandboxPlan,
    private readonly plans: readonly ServicePlan[],
  ) {}

  /** Gets their images ready. `project` is the folder whose files a Compose file may take variables from. */
  static async plan(scope: RunScope, workspace: SandboxPlan, project: string | undefined): Promise<Services> {
    if (workspace.network === "host") {
      throw new PortholeError("usage", "Services cannot be sealed under --network host.", "Leave one of the two out.");
    }
    const { services, ignored } = await planServices(scope.settings, { env: workspace.contract.env ?? {}, project });
    if (ignored.length > 0) scope.warn(`Ignored in the Compose file: ${printable(ignored.join(", "))}.`);
    // One at a time, since each may build the same base.
    for (const { image } of services) await scope.image(asService(image));
    return new Services(scope, workspace, services);
  }

  /** For /etc/hosts. Each service has an address of its own, so that two can have the same port. */
  hostNames(within?: ServicePlan): Record<string, string> {
    const entriesOf = (namesOf: (plan: ServicePlan) => string[]) =>
      this.plans.flatMap((plan) =>
        namesOf(plan).map((name) => [name, plan === within ? LOCALHOST : this.#address(plan)]),
      );
    return Object.fromEntries([...entriesOf(({ aliases }) => aliases), ...entriesOf(({ name }) => [name])]);
  }

  /** Resolves once all are ready. Call `close` whatever happens. */
  async start(): Promise<void> {
    const opening = this.plans.map((plan) => this.#open(plan));
    this.#starting = Promise.allSettled(opening);
    const services = await Promise.all(opening);
    const ready = new Map<string, Promise<void>>();
    for (const service of services) {
      const needed = service.plan.after.map((name) => ready.get(name));
      ready.set(
        service.plan.name,
        Promise.all(needed).then(() => this.#launch(service)),
      );
    }
    await Promise.all(ready.values());
  }

  /** Has every service answer in `box`, on its name and on localhost. There, the first to have a port keeps it. */
  async offerTo(box: Sandbox): Promise<void> {
    const local = new Map<number, (client: Duplex) => void>();
    const services = this.plans.flatMap((plan) => this.#running.get(plan) ?? []);
    for (const service of services) {
      for (const { port, published } of service.plan.ports) {
        if (published && !local.has(published)) local.set(published, carrier(service, port));
      }
    }
    for (const service of services) {
      for (const port of service.ports) {
        await box.listen(port, carrier(service, port), this.#address(service.plan));
        if (!local.has(port)) local.set(port, carrier(service, port));
      }
    }
    for (const [port, carry] of local) {
      // porthole's own proxy may have it.
      await box.listen(port, carry).catch((error) => box.over.aborted || this.scope.warn(messageOf(error)));
    }
  }

  async close(): Promise<void> {
    this.#stop.abort("its workspace has ended");
    await this.#starting;
    await Promise.all([...this.#running.values()].map(({ box }) => box.close()));
  }

  async #open(plan: ServicePlan): Promise<Service> {
    const { id, contract: own, signal: ofWorkspace } = this.workspace;
    const signal = AbortSignal.any([ofWorkspace, this.#stop.signal]);
    signal.throwIfAborted();
    const contract: CommandContract = {
      kind: "command",
      worker: plan.name,
      image: asService(plan.image),
      command: [],
      exit_codes: "any",
      criteria: [],
      budget: own.budget,
      on_failure: "fail",
    };
    const sealed: SandboxPlan = { id, contract, signal, network: "none", hosts: [], isLasting: true };
    const spec = await boxSpecFor(this.scope, sealed);
    const limits = { ...spec.limits, open_files: OPEN_FILES, service_mb: own.budget.scratch_mb };
    const box = await Sandbox.startBare(this.scope, sealed, { ...spec, limits, hostNames: this.hostNames(plan) });
    box.channel.keepAliveFor(() => PATIENCE_MS);
    const service = new Service(plan, box);
    this.#running.set(plan, service);
    await service.prepare();
    return service;
  }

  async #launch(service: Service): Promise<void> {
    const { plan, box } = service;
    for (const other of this.#running.values()) {
      // A server takes its port on every address, so it cannot also have another service's there. One that waits for
      // the other, and has a command of its own, is more likely a client from the same image.
      const isClient = plan.after.includes(other.plan.name) && (plan.entrypoint ?? plan.command) !== undefined;
      const ports = other.ports.filter((port) => isClient || !service.ports.includes(port));
      for (const port of ports) await box.listen(port, carrier(other, port), this.#address(other.plan));
    }
    await service.start();
    const ports = service.ports.join(", ");
    this.scope.progress(`The service ${plan.name} is ${plan.isStep ? "done" : "ready"}${ports && ` on ${ports}`}`);
  }

  #address(plan: ServicePlan): string {
    return `127.0.2.${this.plans.indexOf(plan) + 1}`;
  }
}

function carrier({ box }: Service, port: number): (client: Duplex) => void {
  return (client) => {
    const server = box.connect(port);
    for (const [from, to] of [
      [client, server],
      [server, client],
    ] as const) {
      // What has been read from one end is still handed to the other before that is closed.
      from.once("close", () => to.end(() => to.destroy())).pipe(to);
    }
  };
}
