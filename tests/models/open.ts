import { onTestFinished } from "vitest";
import type { JsonSchema } from "../../src/contract/contract.js";
import { namedServers } from "../../src/models/address.js";
import { Endpoints } from "../../src/models/endpoints.js";
import type { Lease } from "../../src/models/lease.js";
import { WORKER } from "../rig/ollama.js";
import { scratch } from "../setup/fakes.js";

const signal = new AbortController().signal;

/** Opens Ollama servers, or with `openai` the same servers by that protocol. */
export async function open(servers, { api = "ollama", key = undefined, ...more } = {}) {
  const warnings: string[] = [];
  const progress: string[] = [];
  const env = { XDG_CACHE_HOME: scratch(), OPENAI_API_KEY: key };
  const endpoints = await Endpoints.open({
    servers: namedServers({ [api]: servers.map((server) => (api === "openai" ? server.openai : server.url)) }, env),
    ...{ slots: 1, allowCloud: false, modelWait: 60, env, signal },
    warn: (text) => warnings.includes(text) || warnings.push(text),
    progress: (text) => progress.push(text),
    ...more,
  });
  onTestFinished(() => endpoints.close());

  async function ask(model = WORKER, format: JsonSchema = { type: "object", properties: {}, required: [] }) {
    const lease = await endpoints.lease(model, signal);
    if ("fault" in lease) return lease;
    const messages = [{ role: "user" as const, content: "Hello" }];
    return endpoints.call(lease, { model, messages, format, context_tokens: 512, answer_tokens: 9 }, signal);
  }

  /** As the lead does, it asks again for as long as the fault is the server's. */
  async function insist() {
    const reply = await ask();
    return "fault" in reply && reply.fault === "endpoint-lost" ? insist() : reply;
  }

  return { endpoints, warnings, progress, ask, insist, lease: () => endpoints.lease(WORKER, signal) as Promise<Lease> };
}
