import { PassThrough, type Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { FolderBox } from "../backend/backend.js";
import { type Contract, runsForeignCode } from "../contract/contract.js";
import { messageOf, PortholeError } from "../contract/errors.js";
import { MAX_FILE_BYTES } from "../contract/protocol.js";
import type { Change, Tree } from "../contract/tree.js";
import { makeStagingFolder, removeFolder } from "../host/staging.js";
import { type Returned, receiveChanges, writePatch } from "../material/returned/index.js";
import { type Snapshot, sendSnapshot, takeSnapshot } from "../material/snapshot.js";
import { treeBytes } from "../material/tree.js";
import { admitOrWarn, boxSpecFor } from "./admission.js";
import { Channel } from "./channel.js";
import { HeldBack } from "./held-back.js";
import type { Installation } from "./install/installation.js";
import { SandboxLost } from "./lost.js";
import { hasWayOut, installs, Sandbox, type SandboxPlan } from "./sandbox.js";
import type { RunScope } from "./scope.js";
import type { Services } from "./services/index.js";

const PATH_REMEDY = "Give the path of a regular file, from the workspace's top.";
/** Any use of git writes here, and no patch ever has it. */
const IN_GIT = /(^|\/)\.git(\/|$)/;
const MAX_WARNINGS = 10;

/** The changes were more than may come back. The container goes on. */
export class ChangesRefused extends PortholeError {
  constructor(readonly why: string) {
    super("input", `The workspace's changes were refused: ${why}.`, "Remove what is not wanted, and ask again.");
  }
}

interface Contents extends Pick<Workspace, "snapshot" | "services" | "installation" | "heldBack"> {
  /** The part of `snapshot` that is there from the start, and its folder. */
  first: Snapshot;
  staging: string;
}

/** A sandbox with a writable copy of an exact tree, and the way back of what changes there. */
export class Workspace extends Sandbox {
  readonly #spools = new Set<string>();

  /** The host's own copy of the tree. It stays until the workspace is closed. */
  readonly snapshot: Snapshot;
  /** They are ready, and out of its reach until `setUp`. */
  readonly services: Services | undefined;
  readonly installation: Installation | undefined;
  readonly heldBack: HeldBack | undefined;
  /** The folder that it sees under /slice, if the backend can mount one. */
  readonly mountedFolder: string | undefined;
  readonly #first: Snapshot;

  private constructor(
    scope: RunScope,
    plan: SandboxPlan,
    override readonly channel: Channel<FolderBox>,
    { snapshot, first, staging, services, installation, heldBack }: Contents,
  ) {
    super(scope, plan, channel, snapshot.sha256);
    [this.snapshot, this.#first] = [snapshot, first];
    [this.services, this.installation, this.heldBack] = [services, installation, heldBack];
    this.mountedFolder = channel.box.mountsFolder ? staging : undefined;
  }

  /** The containers start while the tree is being copied. `deliver` and `setUp` then make it ready for commands. */
  static async start(scope: RunScope, given: SandboxPlan, whole: Tree): Promise<Workspace> {
    const { contract } = given;
    const plan = { ...given, install: given.install ?? (scope.settings.install && runsProject(contract)) };
    const installation = installs(plan)
      ? new (await import("./install/installation.js")).Installation(plan, whole)
      : undefined;
    const tree = installation?.tree ?? whole;
    const hostsClose = installs(plan) || (contract.kind === "command" && Boolean(contract.prepare));
    const heldBack = hasWayOut(plan) && !scope.settings.includeCredentials ? new HeldBack(tree, hostsClose) : undefined;
    const services = await servicesFor(scope, plan, heldBack && !hostsClose ? undefined : plan.folder);
    const hostNames = services?.hostNames();
    const [backend, spec] = [await scope.backend(), { ...(await boxSpecFor(scope, plan, treeBytes(tree))), hostNames }];
    const staging = makeStagingFolder(scope.settings.env);
    const starting = backend.startOnFolder(spec, staging).then((box) => Channel.open(box, scope.signal));
    const serving = services?.start();
    void Promise.allSettled([starting, serving]);
    let snapshot: Snapshot | undefined;
    try {
      const first = await takeSnapshot(heldBack?.rest ?? tree, staging, plan.signal);
      snapshot = (await heldBack?.join(first, scope, plan)) ?? first;
      for (const entry of snapshot.tree.left_out) scope.unread.set(entry.file, entry);
      const channel = await starting;
      await admitOrWarn(scope, plan.contract, spec, channel);
      await serving;
      return new Workspace(scope, { ...plan, hostNames }, channel, {
        snapshot,
        first,
        staging,
        services,
        installation,
        heldBack,
      });
    } catch (error) {
      await services?.close();
      await starting.then((channel) => channel.destroy()).catch(() => {});
      await Promise.all([removeFolder(staging), snapshot?.remove()]);
      throw error;
    }
  }

  /** Has the worker make its copy of the tree. */
  override async deliver(): Promise<void> {
    const { channel } = this;
    const stream = channel.openStream().resume();
    const proven = super.deliver(stream.id, this.#first.sha256);
    sendSnapshot(this.#first, stream, { withBytes: !channel.box.mountsFolder }).catch((error: unknown) => {
      if (!this.over.aborted)
        channel.stop({ failure: "start-failed", reason: `the tree was lost: ${messageOf(error)}` });
    });
    await proven;
  }

  /** A file of the workspace, the home folder or /tmp. A link is followed only if it stays in those. */
  async read(path: string): Promise<Buffer> {
    const stream = this.channel.openStream();
    const [content] = await Promise.all([
      buffer(this.#upTo(MAX_FILE_BYTES, stream)).catch(() => Buffer.alloc(0)),
      this.order({ type: "read", path, stream: stream.id }, `Cannot read ${path}`, PATH_REMEDY),
    ]);
    this.watch?.tap(`the file ${path}`)(content);
    return content;
  }

  /** Replaces a file whole, or makes it and its folders. Without `mode`, a file keeps the one that it has. */
  async write(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
    const bytes = Buffer.byteLength(content);
    if (bytes > MAX_FILE_BYTES) {
      const message = `Cannot write ${path}: it is larger than ${MAX_FILE_BYTES / 2 ** 30} GB.`;
      throw new PortholeError("input", message, "Give it to a command as `stdin`.");
    }
    const stream = this.channel.openStream().resume();
    const order = { type: "write", path, bytes, mode, stream: stream.id } as const;
    const written = this.order(order, `Cannot write ${path}`, PATH_REMEDY);
    stream.end(content);
    await written.finally(() => stream.destroy());
  }

  async changes(): Promise<Change[]> {
    return (await this.collect(false)).changes;
  }

  /** What `git apply` takes. */
  async patch(): Promise<Buffer> {
    const spool = this.#newSpool();
    try {
      const [returned, patch] = [await this.#receive(spool), new PassThrough()];
      const [content] = await Promise.all([buffer(patch), writePatch(returned, patch)]);
      for (const { path, reason } of returned.refused.filter(({ path }) => !IN_GIT.test(path)).slice(0, MAX_WARNINGS))
        this.scope.warn(`The patch lacks ${path}: ${reason}.`);
      return content;
    } finally {
      await removeFolder(spool);
      this.#spools.delete(spool);
    }
  }

  /** What has changed so far, as far as the host accepts it. The files' bytes stay until the workspace is closed. */
  collect(withBytes: boolean): Promise<Returned> {
    return this.#receive(withBytes ? this.#newSpool() : undefined);
  }

  protected override remove(): Promise<unknown> {
    return Promise.all([
      super.remove(),
      this.services?.close(),
      this.snapshot.remove(),
      ...[...this.#spools].map(removeFolder),
    ]);
  }

  async #receive(spool: string | undefined): Promise<Returned> {
    const [stream, withBytes] = [this.channel.openStream(), spool !== undefined];
    const order = { type: "send-changes", stream: stream.id, with_bytes: withBytes } as const;
    // If the worker fails, the stream breaks off, and that is the fault which counts.
    const sent = this.order(order, "Cannot list the changes").catch(() => {});
    const returned = await receiveChanges(stream, this.snapshot.tree, { folder: spool ?? "", withBytes });
    await sent;
    if (returned.fault === undefined) return returned;
    throw this.over.aborted ? new SandboxLost(await this.channel.explainEnd()) : new ChangesRefused(returned.fault);
  }

  #newSpool(): string {
    const spool = makeStagingFolder(this.scope.settings.env);
    this.#spools.add(spool);
    return spool;
  }

  async *#upTo(maxBytes: number, from: Readable): AsyncGenerator<Buffer> {
    let bytes = 0;
    for await (const chunk of from) {
      bytes += chunk.length;
      if (bytes > maxBytes) return this.channel.breach("sent a larger file than it may");
      yield chunk;
    }
  }
}

/** An analyser runs nothing of the project's, and so has no use for its dependencies or its services. */
function runsProject(contract: Contract): boolean {
  return runsForeignCode(contract) && !(contract.kind === "command" && contract.sarif);
}

async function servicesFor(scope: RunScope, plan: SandboxPlan, project?: string): Promise<Services | undefined> {
  const { service, compose } = scope.settings;
  if ((service.length === 0 && compose === undefined) || !runsProject(plan.contract)) return undefined;
  return (await import("./services/index.js")).Services.plan(scope, plan, project);
}
