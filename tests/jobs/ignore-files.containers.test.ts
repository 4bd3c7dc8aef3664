import { expect, inject, test } from "vitest";
import { project } from "../rig/project.js";

const [engine] = inject("engines");
const FLAW = '{"finding": "It is here.", "severity": "high", "evidence": ["flaw.js:1"]}';
const command = ["sh", "-c", `echo '{"findings": ['; [ ! -e flaw.js ] || echo '${FLAW}'; echo ']}'`];

test("an ignore file hides nothing, unless the job allows it, and then an all-clear says so", async () => {
  const user = project({ "in/.gitignore": "flaw.js\n", "in/flaw.js": "eval(input)\n" }, engine);
  const job = { inputs: ["in"], slices: { by: "all" }, workers: [{ name: "scan", command, output: "findings" }] };
  expect((await user.run({ ...job, ignore_files: true })).summary).toBe(
    "Nothing found. Ignore files left out in/flaw.js.",
  );
  expect((await user.run(job)).summary).toBe("1 finding: 1 high.");
});
