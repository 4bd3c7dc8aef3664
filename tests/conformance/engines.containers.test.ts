import { describe, inject } from "vitest";
import { engineBackend } from "./engine.js";
import { conformance } from "./suite.js";

for (const engine of inject("engines")) {
  const backend = await engineBackend(engine);
  describe(engine.kind, () => conformance(backend));
}
