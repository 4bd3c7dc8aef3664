import { PortholeError } from "../../contract/errors.js";
import { ownerId } from "../../host/owner.js";
import { stagingRoot } from "../../host/staging.js";
import type { Backend, BackendOptions, Box, BoxSpec, EmptyBox, FolderBox, StagedFile } from "../backend.js";
import type { EngineBox } from "./box.js";
import type { Engine } from "./client.js";
import { Images } from "./images.js";
import { Launcher } from "./launcher.js";
import type { Overrides } from "./recipe.js";
import { sweep } from "./sweep.js";
import { sharesHostNetwork } from "./traits.js";
import { Watchdog } from "./watchdog.js";

/** Keeps track of all that is under way on one engine, so that `close` leaves nothing. */
export class EngineBackend implements Backend {
  readonly name: string;
  readonly sharesHostNetwork: boolean;
  private readonly images: Images;
  private readonly launcher: Launcher;
  private readonly watchdog: Watchdog;
  private readonly boxes = new Set<Box>();
  private readonly pending = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private closed: Promise<void> | undefined;

  constructor(
    private readonly engine: Engine,
    options: BackendOptions & Overrides,
  ) {
    const owner = ownerId();
    this.name = `${engine.brand} ${engine.version}`;
    this.sharesHostNetwork = sharesHostNetwork(engine, options.runtime);
    this.signal = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    this.watchdog = new Watchdog(engine, options);
    this.images = new Images(engine, { ...options, signal: this.signal }, owner);
    this.launcher = new Launcher(engine, this.images, options, owner);
    void this.track(() => sweep(engine.docker, stagingRoot(options.env), owner)).catch(() => {});
  }

  async image(name?: string): Promise<string> {
    return (await this.taggedImage(name)).id;
  }

  taggedImage(name?: string): Promise<{ id: string; tag: string }> {
    return this.track(() => this.images.ensure(name));
  }

  start(spec: BoxSpec, files: readonly StagedFile[]): Promise<Box> {
    return this.launch(spec, files);
  }

  startAhead(spec: BoxSpec): Promise<EmptyBox> {
    return this.launch(spec, []);
  }

  startOnFolder(spec: BoxSpec, folder: string): Promise<FolderBox> {
    return this.launch(spec, [], folder);
  }

  private launch(spec: BoxSpec, files: readonly StagedFile[], lent?: string): Promise<EngineBox> {
    // A start is never cut short: the engine could still make the container, and nobody would know its id.
    return this.track(async () => {
      const started = await this.launcher.launch(spec, files, lent);
      const box: EngineBox = {
        ...started,
        fill: (late) =>
          started.fill(late).catch((error) => Promise.reject(this.watchdog.verdict ?? this.launcher.explain(error))),
        destroy: () => started.destroy().then(() => void this.boxes.delete(box)),
      };
      this.boxes.add(box);
      if (this.signal.aborted) await box.destroy();
      this.signal.throwIfAborted();
      return box;
    });
  }

  hold(isHeld: boolean): void {
    this.engine.connections.hold(isHeld);
  }

  checkHealth(): Promise<void> {
    return this.watchdog.check();
  }

  close(): Promise<void> {
    this.closing.abort(new PortholeError("engine", "The sandbox is closed.", "Open another."));
    this.closed ??= Promise.allSettled([...this.pending, ...[...this.boxes].map((box) => box.destroy())]).then(() => {
      this.watchdog.stop();
      return this.engine.close();
    });
    return this.closed;
  }

  private async track<T>(begin: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const work = begin();
    this.pending.add(work);
    try {
      return await work;
    } catch (error) {
      throw this.watchdog.verdict ?? error;
    } finally {
      this.pending.delete(work);
    }
  }
}
