import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { REFERENCE, withReference } from "../../scripts/reference.js";
import { optionsFrom } from "../../src/cli/options.js";
import { loadJob } from "../../src/index.js";
import { project } from "../rig/project.js";
import { brokenLinks, missingFiles, missingFlags, missingNames, refusedCommands } from "./claims.js";
import { PAGES, pageOf } from "./pages.js";

const samples = (...languages: string[]) =>
  PAGES.flatMap(({ path, blocks }) =>
    blocks.filter(({ language }) => languages.includes(language)).map(({ code }, index) => ({ path, index, code })),
  );

test("the reference is what `npm run docs` makes of the declarations", () => {
  const page = readFileSync(REFERENCE, "utf8");
  expect(page).toBe(withReference(page));
});

describe.each([
  ["flags", missingFlags, "`--absent`, `porthole absent`, `porthole doctor --patch FILE`, `--patch`", 3],
  ["fields and options", missingNames, "`budget.absent_mb`, `absentOption: 1`, `budget.memory_mb`", 2],
  ["files and scripts", missingFiles, "`bench/absent.ts`, `npm run absent`, `npm run build`", 2],
  ["links", brokenLinks, "[a](absent.md), [b](cli.md#absent), [c](cli.md#exit-codes)", 2],
  ["commands", refusedCommands, "```sh\nporthole exec --memory x -- true\nporthole doctor\n```", 1],
])("the manual's %s", (_, check, madeUp, faults) => {
  test("exist", () =>
    expect(PAGES.flatMap((page) => check(page).map((fault) => `${page.path}: ${fault}`))).toEqual([]));
  test("would be missed", () => expect(check(pageOf("docs/made-up.md", madeUp))).toHaveLength(faults));
});

test.for(samples("yaml", "json"))("the data sample $index of $path is read as it stands", async ({ code }) => {
  const data = parse(code);
  expect(data).toBeTypeOf("object");
  const path = join(project({ "sample.yaml": code }).dir, "sample.yaml");
  if (data.version !== 1) return;
  if (data.workers) await loadJob(path);
  // The files that a review's settings name are the reader's own.
  else await optionsFrom({ config: path });
});

test("every sample of TypeScript fits the package's types", () => {
  const files = samples("ts").map(({ path, index, code }) => [`${path}.${index}.mts`, code]);
  const compilerOptions = {
    ...{ module: "nodenext", target: "esnext", strict: true, noEmit: true, skipLibCheck: true, types: ["node"] },
    paths: { "porthole-runtime": [resolve("dist/index.d.ts")] },
  };
  const { dir } = project({ ...Object.fromEntries(files), "tsconfig.json": JSON.stringify({ compilerOptions }) });
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  const { stdout, status } = spawnSync(resolve("node_modules/.bin/tsc"), { cwd: dir, encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});
