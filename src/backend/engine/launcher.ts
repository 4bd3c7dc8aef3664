import { PortholeError, systemCode } from "../../contract/errors.js";
import { OWNER_LABEL, RUN_LABEL } from "../../host/owner.js";
import { makeFolder, removeFolder, stagingRoot } from "../../host/staging.js";
import { type BackendOptions, type BoxSpec, type StagedFile, StartError } from "../backend.js";
import { type Created, type EngineBox, startBox } from "./box.js";
import { create, type Engine, PATIENCE_S, reasonOf, remove, statusOf } from "./client.js";
import { byBind, byVolume, type Delivery, seesFolder } from "./delivery.js";
import { hardened, type Order } from "./hardening.js";
import type { Images } from "./images.js";

const CPU_REFUSED = /controller .?cpu.? is not available|cpu\.max|cpu\.cfs_|CPU CFS/i;

/** Starts boxes, and learns from the first what this engine can do. */
export class Launcher {
  /** Settles when the first container has shown whether the engine sees this machine's files. */
  private canBind: Promise<boolean> | undefined;
  private limitCpu = true;

  constructor(
    private readonly engine: Engine,
    private readonly images: Images,
    private readonly options: BackendOptions,
    private readonly owner: string,
  ) {}

  /** With `lent`, that folder is mounted if the engine can see it, and is left in place when the box goes. */
  async launch(spec: BoxSpec, files: readonly StagedFile[], lent?: string): Promise<EngineBox> {
    const { limitCpu } = this;
    try {
      const labels = { [RUN_LABEL]: this.options.runId, [OWNER_LABEL]: this.owner };
      const image = await this.images.configOf(spec.image);
      const order = { spec, image, labels, runtime: this.options.runtime, limitCpu };
      return await startBox(this.engine, order, await this.create(order, lent), files);
    } catch (error) {
      if (!limitCpu || !CPU_REFUSED.test(reasonOf(error))) throw this.explain(error);
      // Rootless engines are seldom given the CPU controller. The read-back reports the missing limit as a gap.
      this.limitCpu = false;
      this.canBind = undefined;
      return this.launch(spec, files, lent);
    }
  }

  /** Tells a fault that would stop every box from one that another try may get past. */
  explain(cause: unknown): Error {
    if (cause instanceof PortholeError) return cause;
    const { brand } = this.engine;
    if (["ENOENT", "ECONNREFUSED"].includes(systemCode(cause) ?? "")) {
      const message = `${brand} has stopped answering: ${reasonOf(cause)}`;
      return new PortholeError("engine", message, "Start it again, and resume the run.", { cause });
    }
    if (systemCode(cause) === "ABORT_ERR") {
      const message = `${brand} answers, but is overloaded or stuck: it took over ${PATIENCE_S} s to start a worker.`;
      return new PortholeError("engine", message, "Lower --concurrency or restart it, and resume the run.", { cause });
    }
    if (statusOf(cause) === 404 && /no such image|image not known/i.test(reasonOf(cause))) {
      const message = `${brand} does not have the worker image: ${reasonOf(cause)}`;
      return new PortholeError("image", message, "Run again, which builds it anew.", { cause });
    }
    return new StartError("start-failed", `${brand} could not start the worker: ${reasonOf(cause)}`, { cause });
  }

  private async create(order: Order, lent: string | undefined): Promise<Created> {
    const onLent = lent && (await this.createBound(order, lent));
    if (onLent) return { ...onLent, delivery: { ...onLent.delivery, remove: async () => {} } };

    const folder = makeFolder(stagingRoot(this.options.env), this.owner);
    let volume: Delivery | undefined;
    try {
      const bound = lent ? undefined : await this.createBound(order, folder);
      if (bound) return bound;
      volume = await byVolume(this.engine, folder, { Image: order.spec.image, Labels: order.labels });
      return await this.createWith(order, volume);
    } catch (error) {
      await (volume ? volume.remove() : removeFolder(folder));
      throw error;
    }
  }

  private async createBound(order: Order, folder: string): Promise<Created | undefined> {
    const bind = byBind(this.engine, folder);
    if (!bind) return undefined;
    if (this.canBind) return (await this.canBind) ? this.createWith(order, bind) : undefined;

    // A refusal for any other reason comes back from the volume's route, which works everywhere.
    const trial = this.createWith(order, bind).then(async (created) => {
      if (await seesFolder(this.engine, created.container.id, folder).catch(() => false)) return created;
      await remove(created.container);
      return undefined;
    });
    this.canBind = trial.then(Boolean, () => false);
    return trial.catch(() => undefined);
  }

  private async createWith(order: Order, delivery: Delivery): Promise<Created> {
    const options = hardened(this.engine, order, delivery.mount);
    const HostConfig = { ...options.HostConfig, AutoRemove: order.spec.removesItself };
    return { ...(await create(this.engine.docker, { ...options, HostConfig })), delivery };
  }
}
