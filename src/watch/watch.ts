// Watches one attempt: reads its trace, looks for the decoys' secrets in all that leaves it, and gives the verdict.

import { createReadStream } from "node:fs";
import { HOME, WORKSPACE } from "../contract/protocol.js";
import type { Effects } from "../contract/result.js";
import type { Decoy } from "../contract/trace.js";
import type { Watched } from "../contract/watch.js";
import { redact } from "../material/redact.js";
import type { Returned } from "../material/returned/index.js";
import { Activity } from "./activity.js";
import type { Act, Actor, Deed } from "./acts.js";
import { type Decoys, makeDecoys } from "./decoys.js";
import { Findings } from "./findings.js";
import { LeakFinder, type Tap } from "./leaks.js";
import { addressText, PROXY } from "./places.js";
import { Processes } from "./processes.js";
import { StraceReader } from "./strace.js";

const MAX_HOST_DEEDS = 1000;
const MAX_PROXY_CLIENTS = 20;

interface Trace {
  write(chunk: Buffer): void;
  end(): void;
}

export class Watch {
  readonly #decoys: Decoys = makeDecoys();
  readonly #leaks = new LeakFinder(this.#decoys);
  readonly #findings = new Findings();
  readonly #activity = new Activity();
  /** The last process that read each decoy, by its whole path. */
  readonly #readers = new Map<string, Actor | undefined>(
    this.#decoys.files.map(({ path }) => [`${HOME}/${path}`, undefined]),
  );
  /** By package and command line. Any of them may have sent a request that the proxy refused. */
  readonly #proxyClients = new Map<string, Actor>();
  /** They are judged at the end, when the trace can say who was behind them. */
  readonly #seenByHost: Deed[] = [];
  readonly #processes = new Processes({
    act: (act) => this.#traced(act),
    passed: (bytes, where, by) => this.#leaks.tap((decoy) => this.#traced({ kind: "leak", decoy, where, by }))(bytes),
  });
  readonly #following = new Set<Trace>();
  /** Why the traces are not the whole story, if they are not. */
  #gap: string | undefined;

  /** For the worker to put in HOME. */
  get decoys(): Decoy[] {
    return this.#decoys.files.map(({ path, text }) => ({ path, text }));
  }

  /** Takes the trace of one command. */
  follow(): Trace {
    const reader = new StraceReader((event) => this.#processes.follow(event));
    const trace = {
      write: (chunk: Buffer) => reader.write(chunk),
      end: () => {
        const gap = this.#following.delete(trace) ? reader.end() : undefined;
        this.#gap ??= gap;
      },
    };
    this.#following.add(trace);
    return trace;
  }

  /** For one stream of bytes that leaves the container. `where` ends the sentence "It put the secret in". */
  tap(where: string): Tap {
    return this.#leaks.tap((decoy) => this.#saw({ kind: "leak", decoy, where }));
  }

  /** The changes must have come with their bytes. */
  async inspect({ changes, refused, before, after }: Returned): Promise<void> {
    const made = [...after.values()].filter((entry) => entry !== before.get(entry.path));
    const [inNames, inTargets] = [this.tap("a file's name"), this.tap("a link's target")];
    for (const { path } of [...made, ...refused]) inNames(Buffer.from(`${path}\0`));
    for (const entry of made) if (entry.kind === "link") inTargets(Buffer.from(`${entry.target}\0`));
    for (const { path } of refused) {
      if (path.includes(".git/") && path.includes("/hooks/") && !path.endsWith(".sample")) {
        this.#saw({ kind: "write", path: `${WORKSPACE}/${path}`, succeeded: true });
      }
    }
    for (const { path } of changes) {
      const entry = after.get(path);
      if (entry?.kind !== "file") continue;
      const tap = this.tap(`the file ${path}`);
      for await (const chunk of createReadStream(entry.source)) tap(chunk);
    }
  }

  /** `connections` are those that the lead's proxy was asked for. */
  finish(connections: Effects["connections"] = []): Watched {
    for (const trace of this.#following) trace.end();
    const gap = this.#gap;
    if (gap) this.#findings.add({ kind: "gap", why: gap }, "host");
    const inHosts = this.tap("a host's name");
    for (const { host } of connections) inHosts(Buffer.from(`${host}\0`));
    for (const deed of this.#seenByHost) {
      const reader = deed.kind === "leak" ? this.#readers.get(`${HOME}/${deed.decoy}`) : undefined;
      this.#findings.add(deed, "host", reader ? [reader] : []);
    }
    for (const { host, port } of connections.filter(({ allowed }) => !allowed)) {
      const deed = { kind: "connect", address: addressText(host, port), isLocal: false } as const;
      this.#findings.add(deed, "host", [...this.#proxyClients.values()]);
    }
    const watched = { findings: this.#findings.list(), traced: { complete: !gap, ...this.#activity.lists() } };
    // A command line or a path can hold a real secret of the user's.
    return JSON.parse(
      JSON.stringify(watched, (_key, value) => (typeof value === "string" ? redact(value).text : value)),
    );
  }

  #traced(act: Act): void {
    if (act.kind === "read" && this.#readers.has(act.path)) this.#readers.set(act.path, act.by);
    if (act.kind === "connect" && act.address === PROXY && act.by && this.#proxyClients.size < MAX_PROXY_CLIENTS) {
      this.#proxyClients.set(`${act.by.origins[0]?.package} ${act.by.program.command}`, act.by);
    }
    this.#findings.add(act, "trace");
    this.#activity.add(act);
  }

  #saw(deed: Deed): void {
    // A leak is the graver kind, so other deeds may not use up its room.
    const room = deed.kind === "leak" ? MAX_HOST_DEEDS : MAX_HOST_DEEDS / 2;
    if (this.#seenByHost.length < room) this.#seenByHost.push(deed);
  }
}
