// One workspace's install: from the state that an earlier run kept, or else from the user's registries.
import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import { quote } from "shlex";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { HOME } from "../../contract/protocol.js";
import type { Tree } from "../../contract/tree.js";
import type { Mirror } from "../../network/registries/mirror.js";
import type { SandboxPlan } from "../sandbox.js";
import type { Steps } from "../steps.js";
import type { Workspace } from "../workspace.js";
import { checkoutAt } from "./checkout.js";
import { type Archive, KeptInstall } from "./kept.js";
import { type Part, planInstall } from "./plan.js";
import { ProjectFiles } from "./project-files.js";

/** A line of npm's or Yarn's settings that can hold neither a login nor an address. */
const HARMLESS_SETTING = /^(?!.*(auth|token|pass|secret|user|email|key|cert|otp))[\w-]+(\[\])? ?[=:] ?[\w.*@/"' -]+$/i;

export class Installation {
  /** The tree without this machine's own copies of what the install makes. */
  readonly tree: Tree;
  readonly #parts: Part[];
  readonly #replaced: string[];

  constructor({ install, tools = [], contract }: SandboxPlan, whole: Tree) {
    const all = install ? planInstall(new ProjectFiles(whole)) : [];
    // Any part's install may be the harmful one, so a watched run leaves none out.
    const isForTests = contract.kind === "command" && contract.tally && !contract.watch;
    const tested = isForTests ? all.filter(({ test }) => test) : [];
    this.#parts = [...(tested.length > 0 ? tested : all), ...tools];
    this.#replaced = this.#parts.flatMap(({ replaces = [] }) => replaces);
    const dropped = new Set(this.#replaced);
    const isDropped = (path: string) =>
      (dropped.has(path) || dropped.has(path.slice(0, Math.max(0, path.lastIndexOf("/"))))) && dropped.add(path);
    this.tree = { ...whole, entries: whole.entries.filter(({ path }) => !isDropped(path)) };
  }

  /** What it does is no change of the workspace's. It leaves the registries open, for the steps that follow. */
  async run(box: Workspace, steps: Steps): Promise<void> {
    try {
      await this.#provide(box, steps);
    } finally {
      if (!box.over.aborted)
        await box.order({ type: "settle", whole: this.#replaced }, "Cannot take note of the install");
    }
  }

  async #provide(box: Workspace, steps: Steps): Promise<void> {
    const { scope, hosts } = box;
    if (!hosts) throw new PortholeError("usage", "An install needs a sealed container.", "Leave out --network host.");
    const mirror = await hosts.openRegistries([...new Set(this.#parts.map(({ kind }) => kind.registry))]);
    steps.addEnv(mirror.settings.env);
    box.setEnv(Object.assign({}, ...this.#parts.map(({ env }) => env)));

    const kept = await this.#keptFor(box, mirror);
    const archive = await kept?.open();
    const isFresh = archive?.isFresh ?? true;
    if (archive) {
      scope.progress("Using the install that an earlier run kept");
      await restore(box, archive, isFresh ? "all" : this.#parts.flatMap(({ pinned = [] }) => pinned)).finally(
        archive.close,
      );
    } else {
      await this.#install(box, steps, mirror);
      if (kept) await this.#keep(box, kept);
    }

    const build = this.#script(({ build = [], installBuilds }) => (installBuilds && isFresh ? [] : build));
    if (build) await steps.run("the project's own build", build);
  }

  async #install(box: Workspace, steps: Steps, mirror: Mirror): Promise<void> {
    for (const part of this.#parts.filter((part) => !this.#isOptional(part))) await requireTools(box, part);
    const managers = this.#parts.map(({ manager }) => manager).join(" and ");
    box.scope.progress(`Installing (${managers}), with the registries open (${mirror.addresses.join(", ")})`);
    const inHome = Object.entries(mirror.settings.files).map(([path, text]) => [`${HOME}/${path}`, text] as const);
    for (const [path, text] of [...inHome, ...this.#parts.flatMap(({ files = {} }) => Object.entries(files))])
      await box.write(path, text);

    const putBack = await this.#pinToMirror(box, mirror);
    try {
      await steps.run(
        "the install",
        this.#script(({ install }) => install),
      );
    } finally {
      if (!box.over.aborted) await box.killAll().then(putBack);
    }
  }

  /** For the install alone, the project's locks and settings name the mirror, and hold no login. Gives the way back. */
  async #pinToMirror(box: Workspace, mirror: Mirror): Promise<() => Promise<void>> {
    const files = new ProjectFiles(box.snapshot.tree);
    const [originals, standIns]: [string[], string[]] = [[], []];
    for (const { kind, pinned = [] } of this.#parts) {
      for (const path of pinned) {
        const text = files.text(path);
        if (box.heldBack?.has(path)) {
          standIns.push(path);
          await box.write(
            path,
            text.replace(/.+/g, (line) => (HARMLESS_SETTING.test(line) ? line : "")),
          );
          continue;
        }
        const repinned = await mirror.repin(kind.registry, text);
        if (repinned === text) continue;
        await box.write(path, repinned);
        originals.push(path);
      }
    }
    return async () => {
      for (const path of originals) await box.write(path, files.bytes(path));
      if (standIns.length > 0) await box.run(["rm", "-f", "--", ...standIns], { isUnwatched: true });
    };
  }

  async #keptFor({ scope, plan, watch, snapshot }: Workspace, mirror: Mirror): Promise<KeptInstall | undefined> {
    // A watched install must really happen, and what it leaves could hold a decoy.
    if (watch || !scope.settings.cache || plan.folder === undefined) return undefined;
    const inputs = new Set(this.#parts.flatMap(({ inputs = [] }) => inputs));
    const isInput = (path: string): boolean => path !== "." && (inputs.has(path) || isInput(posix.dirname(path)));
    const decides = (path: string) => isInput(path) || this.#parts.some(({ kind }) => kind.decidedBy.test(path));
    const terms = {
      folder: plan.folder,
      files: snapshot.manifest.filter(({ path }) => decides(path)),
      recipes: this.#parts.map(({ install, files, env }) => [install, files, env]),
      image: await scope.image(plan.contract.image),
      registries: mirror.addresses,
      env: plan.contract.env,
      hosts: plan.hosts,
      credentials: scope.settings.includeCredentials,
    };
    return new KeptInstall(scope.settings.env, terms, await checkoutAt(plan.folder, snapshot, plan.signal));
  }

  async #keep(box: Workspace, kept: KeptInstall): Promise<void> {
    const stream = box.channel.openStream();
    const packed = box.order({ type: "settle", whole: this.#replaced, stream: stream.id }, "it cannot be packed");
    await kept.keep(stream, packed).catch(async (error: unknown) => {
      const cause = await packed.then(
        () => error,
        (own: unknown) => own,
      );
      if (!box.over.aborted) box.scope.warn(`The install is not kept for the next run: ${messageOf(cause)}`);
    });
  }

  /** Empty if no part has a line. */
  #script(linesOf: (part: Part) => string[]): string {
    const scripts = this.#parts.flatMap((part) => {
      // `set -e` passes over a failure within a list.
      const lines = linesOf(part)
        .map((line) => `{ ${line}; } || exit`)
        .join("\n");
      if (!lines) return [];
      const skipped = quote(`porthole: The image cannot install the ${part.kind.language} part, which has no tests.`);
      return this.#isOptional(part) ? `if ${toolTest(part)}; then\n${lines}\nelse echo ${skipped} >&2; fi` : lines;
    });
    return scripts.join("\n");
  }

  /** Such as the package.json that formats the docs of a Go project. */
  #isOptional(part: Part): boolean {
    return !part.test && this.#parts.some(({ test }) => test);
  }
}

function toolTest({ kind }: Part): string {
  return kind.needs.map((program) => `command -v ${program} >/dev/null`).join(" && ");
}

async function requireTools(box: Workspace, part: Part): Promise<void> {
  if ((await box.run(toolTest(part), { isUnwatched: true })).exit_code === 0) return;
  const { language, needs, image } = part.kind;
  throw new PortholeError(
    "image",
    `This is a ${language} project (${part.because}), and the image lacks ${needs.join(" or ")}.`,
    `Name an image that has it, such as --image ${image}`,
  );
}

/** A file of the tree may have been edited since. `overwrite` are those that cannot have been, such as a lock. */
async function restore(box: Workspace, archive: Archive, overwrite: "all" | string[]): Promise<void> {
  const remedy = "Raise --scratch if the room for files is used up, or run with --no-cache.";
  const unpack = (from: number | string) =>
    box.order({ type: "unpack", from, overwrite }, "Cannot restore the kept install", remedy);
  if (box.mountedFolder) {
    // Far quicker than the channel. It fails if the folder is on another disk, or has a security label of its own.
    const name = `.porthole-${randomBytes(8).toString("hex")}`;
    const path = join(box.mountedFolder, name);
    const isDone = await archive
      .linkTo(path)
      .then(() => unpack(name))
      .then(
        () => true,
        () => false,
      );
    await rm(path, { force: true });
    if (isDone) return;
  }
  const stream = box.channel.openStream().resume();
  pipeline(archive.read(), stream).catch(() => {});
  await unpack(stream.id).finally(() => stream.destroy());
}
