import { expect, test } from "vitest";
import { testIsolation } from "../../src/isolation/index.js";
import { PROBES } from "../../src/isolation/probes.js";
import { failingLogs } from "../rig/project.js";
import { type Backend, endings, setUp } from "./backend.js";

export function containment(backend: Backend): void {
  const { unenforced, hostNetwork } = backend;

  test("each probe of the isolation demo is stopped where its limit is enforced, and each control succeeds", async () => {
    const { options } = await setUp(backend);
    const report = await testIsolation(options({ acceptUnenforced: [] }));
    const promised = PROBES.filter(({ guard }) => !guard || !unenforced.includes(guard)).map(({ id }) => id);
    const astray = report.probes.filter(
      ({ id, status, control }) => !control.succeeded || (promised.includes(id) && status !== "held"),
    );
    expect(astray).toEqual([]);
    // These two guards have one probe each, which must then show the gap.
    for (const { id, status } of report.probes.filter(({ id }) => id === "memory" || id === "processes")) {
      expect([id, status]).toEqual([id, promised.includes(id) ? "held" : "failed"]);
    }
    expect(report.host_network?.map(({ open }) => open)).toEqual(hostNetwork ? [true, true] : undefined);
    expect([report.ok, report.refusal === null]).toEqual([unenforced.length === 0, unenforced.length === 0]);
  });

  if (unenforced.length > 0) {
    test("where a limit is not enforced, commands are refused until that very risk is accepted", async () => {
      const { run, ollama, eventsOf } = await setUp(backend, failingLogs("api"));
      const shell = { name: "shell", task: "Explain.", tools: ["shell" as const] };
      const command = { name: "command", command: ["true"] };
      const inputs = ["logs"];
      const refusals = [
        await run({ inputs, workers: [shell] }, { acceptUnenforced: [] }).catch((error) => error),
        await run({ inputs, workers: [command] }, { acceptUnenforced: unenforced.slice(1) }).catch((error) => error),
      ];
      for (const { code, message, remedy } of refusals) {
        expect([code, message]).toEqual(["isolation", expect.stringContaining(`the ${unenforced[0]} limit (`)]);
        expect(/--accept-unenforced ([\w,]+)/.exec(remedy)?.[1]?.split(",").sort()).toEqual(unenforced.toSorted());
      }
      expect([eventsOf("attempt-started"), ollama.chats]).toEqual([[], []]);

      const accepted = await run({ inputs, workers: [command] });
      const modelOnly = await run({ inputs, workers: [{ name: "model", task: "Explain." }] }, { acceptUnenforced: [] });
      for (const { status, warnings } of [accepted, modelOnly]) {
        expect(status).toBe("complete");
        for (const guard of unenforced) expect(warnings.join()).toContain(`does not enforce the ${guard} limit`);
      }
    });
  }

  if (hostNetwork) {
    test("a command gets the host's network only by the option, and with a warning", async () => {
      const { trials } = await setUp(backend);
      for (const network of ["auto", "host"] as const) {
        const result = await trials([{ name: "command", command: ["true"] }], { network });
        expect(endings(result)).toEqual({ command: "accepted" });
        expect(result.results[0]?.attempts[0]?.receipt.sandbox?.applied.network).toBe(
          network === "host" ? "host" : "none",
        );
        expect(result.warnings.some((warning) => warning.startsWith("--network host"))).toBe(network === "host");
      }
    });
  }
}
