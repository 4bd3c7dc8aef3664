import { expect, test } from "vitest";
import { failingLogs, ollamaFor, project } from "../rig/project.js";
import { connect } from "./client.js";

test("triage gives the likely cause with no engine and no model, and says what is lacking", async () => {
  const ollama = await ollamaFor();
  const { ask, call } = await connect(project(failingLogs("api")), [
    "--root",
    ".",
    "--ollama",
    ollama.url,
    "--worker-model",
    "absent:1b",
  ]);
  expect(await ask("triage", { paths: ["logs"] })).toMatchObject({
    status: "incomplete",
    likely_cause: { file: "api.log", line: 3 },
    findings: [],
    warnings: [expect.stringMatching(/absent:1b|engine|Docker/)],
  });
  expect((await call("triage", { paths: ["nowhere"] })).isError).toBe(true);
});
