// The history and the credentials of a tree. They are not in a container while it has a way out.
import { posix } from "node:path";
import type { Tree } from "../contract/tree.js";
import { manifestHash } from "../contract/tree-stream.js";
import { makeStagingFolder } from "../host/staging.js";
import { secretsOf } from "../material/credentials.js";
import { type Snapshot, sendSnapshot, takeSnapshot } from "../material/snapshot.js";
import type { SandboxPlan } from "./sandbox.js";
import type { RunScope } from "./scope.js";
import type { Workspace } from "./workspace.js";

const LEFT_OUT = "it may hold credentials, and a host is allowed; --include-credentials keeps it";

export class HeldBack {
  /** The tree that may be there from the start. */
  readonly rest: Tree;
  readonly #secrets: Tree;
  readonly #roots: string[];
  readonly #standIns: string[] = [];
  #copy: Snapshot | undefined;
  #standInGit: Promise<void> | undefined;

  /** Unless the hosts close, the secrets never arrive, and are listed as left out. */
  constructor(
    whole: Tree,
    private readonly hostsClose: boolean,
  ) {
    const { roots, entries } = secretsOf(whole);
    const left = hostsClose
      ? []
      : roots.map((path) => ({ file: posix.join(whole.name ?? ".", path), reason: LEFT_OUT }));
    this.rest = {
      ...whole,
      entries: whole.entries.filter((entry) => !entries.has(entry)),
      left_out: [...whole.left_out, ...left],
    };
    this.#secrets = { name: whole.name, entries: [...entries], left_out: [] };
    this.#roots = roots;
  }

  has(path: string): boolean {
    return this.#roots.includes(path);
  }

  /** Copies the secrets to a folder that no container sees. Gives the snapshot of all that the workspace will hold. */
  async join(first: Snapshot, { settings }: RunScope, { signal }: SandboxPlan): Promise<Snapshot> {
    if (!this.hostsClose || this.#roots.length === 0) return first;
    const copy = await takeSnapshot(this.#secrets, makeStagingFolder(settings.env), signal, { isPacked: true });
    this.#copy = copy;
    const manifest = [...first.manifest, ...copy.manifest];
    const entries = [...first.tree.entries, ...copy.tree.entries];
    return {
      tree: { ...first.tree, entries, left_out: [...first.tree.left_out, ...copy.tree.left_out] },
      manifest,
      sha256: manifestHash(manifest),
      remove: () => Promise.all([first.remove(), copy.remove()]).then(() => {}),
    };
  }

  /** Call it before a project's code first runs. */
  standInForGit(box: Workspace): Promise<void> {
    this.#standInGit ??= (async () => {
      if (!this.#secrets.entries.some(({ path, kind }) => path === ".git" && kind === "folder")) return;
      this.#standIns.push(".git");
      await (await import("./stand-in-git.js")).makeStandInGit(box);
      await box.order({ type: "overlook", paths: [".git"] }, "Cannot stand in for the repository");
    })();
    return this.#standInGit;
  }

  /** The hosts are closed, and all that ran meanwhile has been killed. */
  async deliver(box: Workspace): Promise<void> {
    if (!this.#copy) return;
    const stream = box.channel.openStream().resume();
    const { sha256 } = this.#copy;
    const order = { stream: stream.id, sha256, roots: this.#roots, stand_ins: this.#standIns };
    await Promise.all([
      box.order({ type: "add-tree", ...order }, "Cannot add the history and the credentials"),
      sendSnapshot(this.#copy, stream, { withBytes: true }).catch(() => {}),
    ]);
  }
}
