import type { Route } from "../contract/frames.js";
import type { Model } from "./model.js";
import { ollamaModel } from "./ollama.js";
import { openaiModel, type Refusals } from "./openai.js";
import { httpTransport, type Transport } from "./transport.js";

export function modelAt(route: Route, transport: Transport = httpTransport(), refusals?: Refusals): Model {
  return route.api === "openai" ? openaiModel(route, transport, refusals) : ollamaModel(route, transport);
}
