import { expect, test } from "vitest";
import { servicesAnswerAndAreSealed } from "../conformance/services.js";
import { backend, objectsOf } from "./harness.js";

test("the services of a Compose file answer, are sealed, and are named when they die", async () => {
  const runId = await servicesAnswerAndAreSealed(backend.options());
  await expect.poll(() => objectsOf(runId), { timeout: 30_000 }).toEqual([]);
});
