/**
 * Has each real agent mend the example, with no flag but the model's. It installs some 800 MB from your registries, so
 * the suite leaves it out. Run it after changing a row of src/apps/fix/agents.ts:
 *
 *     npm run build && npx tsx tests/fix/agents.ts [NAME...]
 */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { AGENTS } from "../../src/apps/fix/agents.js";
import { says, scriptedOllama, WORKER } from "../rig/ollama.js";

const MEND = "sed -i 's/total = int/total += int/' durations.py && python3 -m unittest";
const bash = (command: string) => [{ name: "bash", arguments: { command } }];

// Both agents have a tool `bash`. mini-swe-agent ends on a certain command, and pi on a reply with no call.
const ollama = await scriptedOllama((chat) => {
  assert.match(chat.prompt, /1800 != 5400/);
  if (!chat.body.messages.some(({ role }) => role === "tool")) return says(chat, "The sum is lost.", bash(MEND));
  const ending = /echo COMPLETE_TASK\w+/.exec(chat.prompt)?.[0];
  return says(chat, "Done.", ending ? bash(ending) : []);
});

for (const agent of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(AGENTS)) {
  const flags = ["--agent", agent, "--ollama", ollama.url, "--worker-model", WORKER];
  const cwd = mkdtempSync(join(tmpdir(), "porthole-agent-"));
  const words = [resolve("dist/cli.js"), "fix", resolve("examples/fix/inputs"), ...flags];
  const [code] = await once(spawn(process.execPath, words, { cwd, stdio: "inherit" }), "close");
  assert.equal(code, 0, `${agent} did not mend the example`);
}
ollama.close();
