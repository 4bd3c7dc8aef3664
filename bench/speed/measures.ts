// Each measure gives its rows of the table for one engine and one network mode.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { loadJob, run } from "../../src/index.js";
import { LEAD, type OllamaOptions, scriptedOllama, WORKER } from "../../tests/rig/ollama.js";
import { median, scratchFolder } from "../measure.js";
import { bareApi, type Peer, runCommand } from "./peers.js";
import { jobOf, porthole, type Setting } from "./porthole.js";

export type Rows = Record<string, string>;

/** Starts a second. */
type Round = Record<"own" | "bare" | "run" | "srt", number>;

export interface Shared {
  sandboxRuntime(): Promise<Peer>;
  realModel?: { url: string; model: string };
}

const ONE_SECOND_ONE_SLOT = { ms: 1000, slots: 1 };
const FEW = 100;
const MANY = 1000;
const ROUNDS = 3;

async function scripted(setting: Setting, args: string[], options: OllamaOptions = {}, count = 1, env = {}) {
  const servers = await Promise.all(Array.from({ length: count }, () => scriptedOllama(undefined, options)));
  try {
    const watched = await porthole(setting, args, servers, env);
    return {
      ...watched,
      busySeconds: (servers[0]?.stats.busyMs ?? 0) / 1000,
      chats: servers.flatMap(({ chats }) => chats),
    };
  } finally {
    for (const server of servers) server.close();
  }
}

const ratio = (a: number, b: number) => (a / b).toFixed(2);

export const MEASURES: Record<string, (setting: Setting, shared: Shared) => Promise<Rows>> = {
  async overhead(setting) {
    const args = ["run", jobOf(32), "--no-cache"];
    const [one, two] = [
      await scripted(setting, args, ONE_SECOND_ONE_SLOT),
      await scripted(setting, args, ONE_SECOND_ONE_SLOT, 2),
    ];
    return {
      "Whole run of 32 slices over the model's busy time (at most 1.05)": (one.seconds / one.busySeconds).toFixed(3),
      "Throughput of two endpoints over one (at least 1.8)": ratio(one.seconds, two.seconds),
    };
  },

  /** One at a time, with a model slow enough that the next container is always waiting. */
  async handover({ engine, network }) {
    const delays: number[] = [];
    let handed = 0;
    const ollama = await scriptedOllama(async () => {
      delays.push(performance.now() - handed);
      await new Promise((resolve) => setTimeout(resolve, 400));
    });
    await run(await loadJob(jobOf(15)), {
      ...{ ollama: [ollama.url], leadModel: LEAD, workerModel: WORKER, network, concurrency: 1, cache: false },
      ...{ runsDir: scratchFolder(), env: { ...process.env, ...engine.env } },
      onEvent(event) {
        if (event.type === "attempt-started") handed = performance.now();
      },
    }).finally(ollama.close);
    return { "Hand-over to the model's request, median (at most 25 ms)": `${median(delays).toFixed(0)} ms` };
  },

  /** A machine's speed drifts, so they all take turns, and each ratio is the median of the rounds'. */
  async throughput(setting, shared) {
    const srt = await shared.sandboxRuntime();
    const rounds: Round[] = [];
    let peers: { bare: Peer; run: Peer } | undefined;
    while (rounds.length < ROUNDS) {
      const { seconds, result } = await scripted(setting, ["run", jobOf(FEW), "--no-cache"]);
      const image = result.results[0]?.attempts[0]?.receipt.image ?? "";
      peers ??= { bare: await bareApi(setting, image), run: await runCommand(setting, image) };
      rounds.push({ own: FEW / seconds, bare: await peers.bare(), run: await peers.run(), srt: await srt() });
    }
    const middle = (figure: (round: Round) => number) => median(rounds.map(figure)).toFixed(2);
    return {
      "Slices a second with an instant model": middle(({ own }) => own),
      "… over `run --rm` of an empty script (above 1)": middle(({ own, run }) => own / run),
      "… over sandbox-runtime 0.0.78 (above 1)": middle(({ own, srt }) => own / srt),
      "Time a slice over the bare engine API (at most 1.25)": middle(({ own, bare }) => bare / own),
    };
  },

  async repeats(setting) {
    const errors = "INFO tick\nERROR payments: connection refused\nINFO tick\nERROR mailer: certificate has expired\n";
    const [folder, cache] = [scratchFolder(), scratchFolder()];
    const triage = (copies: number, ...flags: string[]) => {
      writeFileSync(join(folder, "app.log"), errors.repeat(copies));
      return scripted(setting, ["triage", join(folder, "app.log"), ...flags], {}, 1, { XDG_CACHE_HOME: cache });
    };
    const [single, hundred, again] = [await triage(1, "--no-cache"), await triage(100), await triage(100)];
    const containers = again.result.results.filter(({ cached }) => !cached).length;
    return {
      "The same logs again: containers, model calls (0, 0)": `${containers}, ${again.chats.length}`,
      "Model calls for errors repeated 100 times, and once (no more)": `${hundred.chats.length}, ${single.chats.length}`,
    };
  },

  async scale(setting) {
    const few = await scripted(setting, ["run", jobOf(FEW), "--no-cache"]);
    const many = await scripted(setting, ["run", jobOf(MANY), "--no-cache"]);
    return {
      "Time a slice at 1,000 over that at 100 (at most 1.15)": ratio(many.seconds / MANY, few.seconds / FEW),
      "The lead's peak memory at 1,000 (under 250 MB)": `${many.peakMb.toFixed(0)} MB`,
      "Most open files at 1,000, and at 100 (no growth)": `${many.mostOpenFiles}, ${few.mostOpenFiles}`,
    };
  },

  /** The run's calls are noted on their way to the model, and then made again with nothing around them. */
  async real(setting, { realModel }): Promise<Rows> {
    if (!realModel) return {};
    const { url, model } = realModel;
    const forward = async (path = "", body?: string) =>
      (await fetch(url + path, { method: body ? "POST" : "GET", body })).text();
    const calls: string[] = [];
    const proxy = createServer(async (request, response) => {
      const body = (await text(request)) || undefined;
      if (body && request.url === "/api/chat") calls.push(body);
      response.end(await forward(request.url, body));
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    await forward("/api/generate", JSON.stringify({ model, shift: false, options: { num_ctx: 8192 } }));
    const args = ["run", jobOf(6, 25), "--no-cache", "--worker-model", model, "--lead-model", model];
    const servers = [{ url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` }];
    const { seconds } = await porthole(setting, args, servers).finally(() => proxy.close());
    const started = performance.now();
    for (const call of calls) await forward("/api/chat", call);
    const bare = (performance.now() - started) / 1000;
    return {
      [`With ${model}: whole run over the same calls alone (at most 1.05)`]: `${ratio(seconds, bare)} (${bare.toFixed(0)} s)`,
    };
  },
};
