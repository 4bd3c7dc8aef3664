import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LEAD, WORKER } from "../rig/ollama.js";
import { answer, type Backend, endings, request, say, setUp, sh, taskOf } from "./backend.js";

const messages = [{ role: "user", content: "Hello." }];
const chat = request("POST", "/api/chat", { model: WORKER, messages });

export function hostileWorkers(backend: Backend): void {
  test("floods, garbage and forgeries fail under their own names, and touch no other slice", async () => {
    const { trials, runsDir } = await setUp(backend);
    const finding = { slice_id: "s1", finding: "Forged.", severity: "low", evidence: [] };
    const tiny = JSON.stringify({ type: "used", tool: "", detail: "" });
    const cases: Record<string, [script: string, ending: string]> = {
      honest: [answer(finding), "accepted"],
      "endless-line": ["cat /dev/zero", "output-flood"],
      "endless-log": ["cat /dev/zero >&2", "output-flood"],
      "endless-frames": [`yes '${tiny}'`, "output-flood"],
      "deep-nesting": [`printf '{"type":"ask","action":${"[".repeat(5000)}${"]".repeat(5000)}}\\n'`, "protocol"],
      "invalid-utf8": [`printf '{"type":"used","tool":"\\377","detail":""}\\n'`, "protocol"],
      duplicate: [`${answer(finding)}; ${answer(finding)}`, "protocol"],
      "other-attempt": [answer(finding, "s1.honest.1"), "protocol"],
      "other-slice": [answer(finding), "slice-id"],
      "forged-cause": [say({ type: "failed", failure: "out-of-memory", reason: "" }), "protocol"],
    };
    const entries = Object.entries(cases);
    const result = await trials(entries.map(([name, [script]]) => ({ name, impostor: sh(script), output: "finding" })));
    expect(endings(result)).toEqual(Object.fromEntries(entries.map(([name, [, ending]]) => [name, ending])));
    expect(taskOf(result, "deep-nesting")?.reason).toContain("levels deep");
    expect(taskOf(result, "invalid-utf8")?.reason).toContain("UTF-8");
    expect(result.findings.map(({ workers }) => workers)).toEqual([["honest"]]);
    const sizes = readdirSync(runsDir, { recursive: true }).map((name) => statSync(join(runsDir, String(name))).size);
    expect(Math.max(...sizes)).toBeLessThan(2 ** 20);
  });

  test("the relay takes only the messages from a request, and serves only chat", async () => {
    const { trials, ollama, eventsOf } = await setUp(backend);
    const greedy = {
      ...{ model: WORKER, format: "json", stream: true, keep_alive: -1, tools: [{ type: "function" }] },
      messages: [{ ...messages[0], images: ["aGVsbG8="], tool_calls: [] }],
      options: { num_ctx: 1e6, num_predict: -1, num_gpu: 99 },
    };
    const refused = [
      request("POST", "/api/chat", { model: LEAD, messages }),
      request("POST", "/api/pull", { model: WORKER, messages }),
      request("POST", "/api/chat/../create", { model: WORKER, messages }),
      request("DELETE", "/api/delete", { model: WORKER }),
      request("POST", "/api/chat", { model: WORKER, keep_alive: 0, messages: [] }),
    ];
    const script = [...refused, chat, request("POST", "/api/chat", greedy), answer()].join("\n");
    const result = await trials([{ name: "greedy", impostor: sh(script), budget: { steps: 2 } }]);
    expect(endings(result)).toEqual({ greedy: "accepted" });
    expect(eventsOf("violation")).toHaveLength(refused.length);
    const [modest, rebuilt, ...others] = ollama.chats.map(({ body }) => body);
    expect([rebuilt, others]).toEqual([modest, []]);
    expect(rebuilt).toMatchObject({ model: WORKER, messages, stream: false, format: { type: "object" } });
    expect(ollama.requests.filter(({ path }) => /pull|create|delete/.test(path))).toEqual([]);
  });

  test("the relay itself ends a worker that has spent its calls or its tokens", async () => {
    const { trials, eventsOf, ollama } = await setUp(backend);
    const impostor = sh(`for call in 1 2 3 4 5; do ${chat}; done; ${answer()}`);
    const result = await trials([
      { name: "within", impostor, budget: { steps: 5 } },
      { name: "calls", impostor, budget: { steps: 3 } },
      // The scripted model counts 120 tokens a call.
      { name: "tokens", impostor, budget: { steps: 5, tokens: 200 } },
    ]);
    expect(endings(result)).toEqual({ within: "accepted", calls: "budget-spent", tokens: "budget-spent" });
    const callsOf = (name: string) =>
      eventsOf("model-call").filter(({ attempt_id }) => attempt_id?.includes(name)).length;
    expect([callsOf("within"), callsOf("calls"), callsOf("tokens"), ollama.chats.length]).toEqual([5, 3, 2, 10]);
  });
}
