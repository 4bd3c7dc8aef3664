import { posix } from "node:path";
import type { BoxSpec, FolderBox } from "../backend/backend.js";
import { messageOf } from "../contract/errors.js";
import { parseJson } from "../contract/json.js";
import type { Fault } from "../contract/result.js";
import type { Unread, Window } from "../contract/slice.js";
import type { Tree, TreeEntry } from "../contract/tree.js";
import { makeStagingFolder, removeFolder } from "../host/staging.js";
import type { Delivery } from "../lead/attempt/delivery.js";
import type { Pool } from "../lead/scheduling/pool.js";
import { type Returned, receiveChanges } from "../material/returned/index.js";
import { type Snapshot, sendSnapshot, takeSnapshot } from "../material/snapshot.js";
import { mounted, type NamedWindow } from "../material/stage.js";
import { citedLines } from "../material/views.js";
import type { AttemptFolder } from "../runs/attempt-folder.js";
import { claimsIn } from "../validator/claims.js";
import type { Channel } from "./channel.js";

const RETURN_MS = 10 * 60_000;

/** An exact tree: the host's copy of it, its way into a container, and the way back of what changed there. */
export class Workspace implements Delivery {
  readonly windows: NamedWindow[];
  #snapshot: Snapshot | undefined;
  #spool: string | undefined;
  #isMounted = false;

  /** `views` are the redacted windows that a model may read of the tree. */
  constructor(
    private readonly host: { pool: Pool; env: NodeJS.ProcessEnv; signal: AbortSignal },
    readonly spec: BoxSpec,
    private readonly tree: Tree,
    views: readonly Window[],
  ) {
    this.windows = views.map((view) => ({ ...view, name: posix.relative(`/${tree.name ?? "."}`, `/${view.file}`) }));
  }

  get sha256(): string {
    return this.#snapshot?.sha256 ?? "";
  }

  get manifest(): readonly TreeEntry[] {
    return this.#taken.manifest;
  }

  get leftOut(): Unread[] {
    return (this.#snapshot?.tree ?? this.tree).left_out;
  }

  /** The container starts while the tree is being copied. */
  async start(folder: AttemptFolder, admit: (channel: Channel) => void): Promise<Channel> {
    const { pool, env, signal } = this.host;
    const staging = makeStagingFolder(env);
    const starting = pool.startOn(this.spec, staging);
    starting.catch(() => {});
    let channel: Channel<FolderBox>;
    try {
      this.#snapshot = await takeSnapshot(this.tree, staging, signal);
      folder.writeManifest(this.#snapshot.manifest);
      channel = await starting;
      admit(channel);
    } catch (error) {
      await starting.then((started) => pool.discard(started)).catch(() => {});
      throw error;
    }
    this.#isMounted = channel.box.mountsFolder;
    return channel;
  }

  announce(channel: Channel): ReturnType<Delivery["announce"]> {
    const stream = channel.openStream().resume();
    sendSnapshot(this.#taken, stream, { withBytes: !this.#isMounted }).catch((error: unknown) => {
      if (!channel.over.aborted)
        channel.stop({ failure: "start-failed", reason: `the tree was lost: ${messageOf(error)}` });
    });
    return {
      tree: stream.id,
      files: this.windows.map((view) => ({ ...mounted(view), text: view.binary ? "" : view.text })),
    };
  }

  /** Asks the worker what has changed. */
  async collect(channel: Channel, withBytes: boolean): Promise<Returned | Fault> {
    const stream = channel.openStream();
    channel.send({ type: "send-changes", stream: stream.id, with_bytes: withBytes });
    const late = { failure: "timeout", reason: `its changes did not come back within ${RETURN_MS / 1000} s` } as const;
    const timer = setTimeout(() => channel.stop(late), RETURN_MS);
    if (withBytes) this.#spool = makeStagingFolder(this.host.env);
    const receiving = receiveChanges(stream, this.#taken.tree, { folder: this.#spool ?? "", withBytes });
    const returned = await receiving.finally(() => clearTimeout(timer));
    if (returned.fault === undefined) return returned;
    if (channel.over.aborted) return channel.explainEnd();
    return { failure: "output-flood", reason: `its changes were refused: ${returned.fault}` };
  }

  /** The lines that a command's answer cites, from the host's copy. */
  async citedIn(answer: string): Promise<NamedWindow[]> {
    const json = parseJson(answer);
    const references = "value" in json ? claimsIn(json.value).flatMap(({ evidence }) => evidence) : [];
    return this.linesAt(references);
  }

  linesAt(references: readonly unknown[]): Promise<NamedWindow[]> {
    return citedLines(this.#taken.tree, references);
  }

  async close(): Promise<void> {
    await Promise.all([this.#snapshot?.remove(), this.#spool && removeFolder(this.#spool)]);
  }

  get #taken(): Snapshot {
    if (!this.#snapshot) throw new Error("the workspace has not started");
    return this.#snapshot;
  }
}
