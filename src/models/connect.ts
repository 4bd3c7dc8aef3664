import type { Route } from "../contract/frames.js";
import type { Model } from "./model.js";
import { ollamaModel } from "./ollama.js";
import { openaiModel } from "./openai.js";
import { httpTransport, type Transport } from "./transport.js";

export function modelAt(route: Route, transport: Transport = httpTransport()): Model {
  return route.api === "openai" ? openaiModel(route, transport) : ollamaModel(route, transport);
}
