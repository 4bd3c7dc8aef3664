// What a backend must do to be one. Call `conformance` inside a `describe` that names the backend.
import { describe } from "vitest";
import type { Backend } from "./backend.js";
import { behaviour } from "./behaviour.js";
import { containment } from "./containment.js";
import { hostileWorkers } from "./hostile.js";
import { untrustedInputs } from "./inputs.js";
import { lastingWorkspaces } from "./lasting.js";
import { workspaces } from "./workspace.js";

export type { Backend };

export function conformance(backend: Backend): void {
  describe("behaviour", () => behaviour(backend));
  describe("containment", () => containment(backend));
  describe("hostile workers", () => hostileWorkers(backend));
  describe("untrusted inputs", () => untrustedInputs(backend));
  describe("workspaces", () => workspaces(backend));
  describe("lasting workspaces", () => lastingWorkspaces(backend));
}
