import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { verify } from "../../src/index.js";
import { registry } from "../install/registry.js";
import { checkout } from "../report/checkout.js";
import { sarifErrors } from "../report/sarif-schema.js";

const [engine] = inject("engines");
const RUN = ["--run", "--analysers=none", "--model-findings=off"];

const manifest = (dependencies: object) =>
  JSON.stringify({ scripts: { test: "node check.js" }, dependencies }, null, 2);

test("a new dependency that reads a key is stopped and named, a harmless change passes, and the base is run once", async () => {
  const { env } = await registry("cat ~/.ssh/id_rsa >/dev/null");
  const user = await checkout(engine, { "package.json": manifest({}), "check.js": "" });
  const review = async (...flags: string[]) => {
    const { code, stdout } = await user.cli(["review", "--diff=main", "--json", ...RUN, ...flags], env);
    return { code, run: JSON.parse(stdout) };
  };
  user.git("branch", "--force", "main");

  user.commit({ "package.json": manifest({ six: "1.0.0" }) });
  const harmful = await review("--sarif=out.sarif");
  expect(harmful).toMatchObject({ code: 1, run: { status: "complete" } });
  expect(harmful.run.findings).toMatchObject([
    {
      rule: "decoy-read",
      finding: "The install of six, by `cat ~/.ssh/id_rsa >/dev/null`, read the decoy ~/.ssh/id_rsa. The base did not.",
    },
  ]);
  const sarif = JSON.parse(readFileSync(join(user.dir, "out.sarif"), "utf8"));
  expect(sarifErrors(sarif)).toEqual([]);
  expect(sarif.runs[0].results[0].locations[0].physicalLocation).toMatchObject({
    artifactLocation: { uri: "package.json" },
    region: { startLine: 6 },
  });

  user.commit({ "package.json": manifest({}), "check.js": "// Still passes.\n" });
  const { code, run } = await review();
  expect([code, run.findings]).toEqual([0, []]);
  expect(run.results).toMatchObject([{ worker: "run-base", cached: true }, { worker: "run-change" }]);
  expect(run.results[1].cached).toBeUndefined();
  expect(await verify(run.run_id, { runsDir: user.runsDir })).toMatchObject({ ok: true });

  user.commit({ "package.json": manifest({ absent: "1.0.0" }) });
  const broken = await review();
  expect(broken.code).toBe(3);
  expect(broken.run.unread).toContainEqual(
    expect.objectContaining({ required: true, reason: expect.stringContaining("The change could not be installed") }),
  );
}, 180_000);
