// The analysers as pip installs them, run on this machine with no sandbox.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { RunResult } from "../../src/contract/result.js";
import { spansOf } from "../../src/report/coverage.js";

const RULES = fileURLToPath(new URL("../../images/analysers/rules", import.meta.url));

const FLAGS: Record<string, string[]> = {
  semgrep: ["scan", "--sarif", "--quiet", "--metrics=off", "--disable-version-check", `--config=${RULES}`],
  ruff: ["check", "--isolated", "--no-cache", "--select=S", "--output-format=sarif"],
  shellcheck: ["--norc", "--format=json1"],
  zizmor: ["--offline", "--no-config", "--format=sarif"],
};

/** The milliseconds that they take, side by side, on the files that `run` gave them. They get no earlier versions. */
export async function runBare(run: RunResult, cwd: string, bin: string): Promise<number> {
  const started = performance.now();
  const runs = run.slices.map(async (slice) => {
    const name = String(slice.facts?.worker);
    const args = [...(FLAGS[name] ?? []), ...spansOf(slice).map(({ file }) => file)];
    const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
    const [code] = await once(spawn(join(bin, name), args, { cwd, env, stdio: "ignore" }), "close");
    if (code !== 0 && code !== 1) throw new Error(`${name} exited with ${code} in ${cwd}`);
  });
  await Promise.all(runs);
  return performance.now() - started;
}
