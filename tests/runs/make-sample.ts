// Records the sample run of the current format: `npm run build && npx tsx tests/runs/make-sample.ts`, with an engine at hand.
// A format that has been released keeps its sample for good, so a new format gets a new folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { LEAD, scriptedOllama, WORKER } from "../rig/ollama.js";

/** A run records where it was made, so the place has a fixed name that says nothing of the machine. */
const PLACE = "/tmp/porthole-sample";

const routine = (from: number) => Array.from({ length: 60 }, (_, at) => `INFO served request ${from + at}\n`).join("");
const LOG = `ERROR orders: connection refused by the database\n${routine(1)}ERROR export: no space left on device\n`;

// The small model cites a line that it was not given for the second error, and the large one takes over.
const ollama = await scriptedOllama(({ kind, model, prompt, fit }) => {
  if (kind !== "work") return undefined;
  if (prompt.includes("connection refused"))
    return { ...fit, evidence: ["stdin:1"], finding: "The database refused the connection.", severity: "high" };
  const evidence = [model === WORKER ? "stdin:999" : "stdin:62"];
  return { ...fit, evidence, finding: "The export ran out of space.", severity: "medium" };
});

mkdirSync(PLACE);
try {
  const cli = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
  const models = ["--ollama", ollama.url, "--lead-model", LEAD, "--worker-model", WORKER];
  const args = ["triage", "-", "--second-opinion", "high", "--window-chars", "200", "--runs-dir", "runs", "--offline"];
  const child = spawn(process.execPath, [cli, ...args, ...models], {
    cwd: PLACE,
    stdio: ["pipe", "inherit", "inherit"],
  });
  child.stdin.end(LOG);
  const [code] = await once(child, "close");
  if (code !== 0) throw new Error(`porthole exited with ${code}`);
  const [id = ""] = readdirSync(join(PLACE, "runs"));
  const { format } = JSON.parse(readFileSync(join(PLACE, "runs", id, "run.json"), "utf8"));
  const folder = fileURLToPath(new URL(`fixtures/format-${format}`, import.meta.url));
  rmSync(folder, { recursive: true, force: true });
  cpSync(join(PLACE, "runs"), folder, { recursive: true });
} finally {
  ollama.close();
  rmSync(PLACE, { recursive: true, force: true });
}
