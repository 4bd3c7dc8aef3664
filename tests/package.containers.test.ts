// The package as a user gets it. It is packed from a copy, because packing rebuilds dist/, which other tests are running.
import { execFile } from "node:child_process";
import { appendFileSync, cpSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, inject, onTestFinished, test } from "vitest";
import { gitIn } from "./review/changes/repository.js";
import { clientOf, failingLogs, modelFlags, ollamaFor, project } from "./rig/project.js";

const [engine] = inject("engines");
const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const TSC = join(CHECKOUT, "node_modules/typescript/bin/tsc");
const NOT_COPIED = ["node_modules", "dist", ".git", ".porthole"];

const CONSUMER = `import { type JobDefinition, PortholeError, run, triageJob, verify } from "porthole-runtime";
import { z } from "zod";

export const triage: JobDefinition = triageJob({ paths: ["logs"] });
export const isOurs = (error: unknown) => error instanceof PortholeError && error.remedy.length > 0;

const output = z.object({ lines: z.number() });
const { results, run_id } = await run(
  { inputs: ["logs"], workers: [{ name: "count", command: ["echo", '{"lines": 4}'], output }] },
  { cache: false },
);
const [first] = results;
if (first?.accepted) {
  const lines: number = first.result.lines;
  console.log(lines, (await verify(run_id)).ok);
}
`;

/** No types but those that the package brings, and its own declarations are checked too. */
const TSCONFIG = {
  compilerOptions: { strict: true, module: "nodenext", target: "es2023", types: [], skipLibCheck: false },
};

function exec(cwd: string, env: NodeJS.ProcessEnv, program: string, ...args: string[]) {
  return new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) =>
    execFile(program, args, { cwd, env }, (error, stdout, stderr) => resolve({ ok: !error, stdout, stderr })),
  );
}

/** With the user's own settings for npm, but none that `npm test` made for this checkout. */
async function npm(cwd: string, ...args: string[]) {
  const env = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_)|^npm_config_(local_)?prefix$/.test(name),
  );
  const flags = ["--prefer-offline", "--no-audit", "--no-fund", "--no-update-notifier", "--engine-strict"];
  const { ok, stdout, stderr } = await exec(cwd, Object.fromEntries(env), "npm", ...args, ...flags);
  expect(ok, stdout + stderr).toBe(true);
  return stdout;
}

const SOURCES = {
  async "npm pack"(copy: string) {
    symlinkSync(join(CHECKOUT, "node_modules"), join(copy, "node_modules"));
    return join(copy, (await npm(copy, "pack")).trim().split("\n").at(-1) ?? "");
  },
  "a git URL"(copy: string) {
    for (const args of [["init"], ["add", "--all"], ["commit", "--quiet", "-m", "All"]]) gitIn(copy, ...args);
    return `git+${pathToFileURL(copy)}`;
  },
};

test.for(Object.entries(SOURCES))(
  "installed from %s, it builds its image, runs every command and a workspace, and imports with its types",
  { timeout: 600_000 },
  async ([, sourceOf]) => {
    const copy = project().dir;
    cpSync(CHECKOUT, copy, { recursive: true, filter: (path) => !NOT_COPIED.includes(basename(path)) });
    // The image is named by its content, and the engine has this checkout's already.
    appendFileSync(join(copy, "src/worker/main.ts"), `\nprocess.title = ${JSON.stringify(copy)};\n`);
    const manifests = { "package.json": '{ "type": "module" }', "tsconfig.json": JSON.stringify(TSCONFIG) };
    const user = project({ ...failingLogs("api"), ...manifests, "consumer.ts": CONSUMER }, engine);
    await npm(user.dir, "install", await sourceOf(copy));
    const inProject = (program: string, ...args: string[]) => exec(user.dir, user.env, program, ...args);
    const porthole = join(user.dir, "node_modules/.bin/porthole");

    const triage = await inProject(
      porthole,
      "triage",
      "logs",
      "--json",
      "--no-cache",
      ...modelFlags(await ollamaFor()),
    );
    expect(triage).toMatchObject({ ok: true, stderr: expect.stringContaining("Building the worker image") });
    const [{ accepted, attempts }] = JSON.parse(triage.stdout).results;
    onTestFinished(async () =>
      (await clientOf(engine)).getImage(attempts[0].receipt.image).remove({ force: true, noprune: true }),
    );
    expect(accepted).toBe(true);
    expect(await inProject("sh", "-c", `${porthole} exec logs -- ls </dev/null`)).toMatchObject({
      ok: true,
      stdout: "api.log\n",
    });
    const review = await inProject(
      porthole,
      "review",
      "consumer.ts",
      "--analysers=none",
      "--json",
      "--no-cache",
      "--fail-on",
      "none",
      ...modelFlags(await ollamaFor()),
    );
    expect(JSON.parse(review.stdout)).toMatchObject({ job: "review", status: "complete" });

    cpSync(join(CHECKOUT, "examples"), join(user.dir, "examples"), { recursive: true });
    const tested = await inProject(porthole, "test", "examples/stranger");
    expect(tested).toMatchObject({ ok: true, stderr: expect.stringContaining("1 passed, 0 failed, 0 skipped") });
    user.write({ "broken/answer": "41\n" });
    const mend = ["--check", "grep -q 42 answer", "--json", "--", "sed", "-i", "s/41/42/", "answer"];
    const fixed = await inProject(porthole, "fix", "broken", ...modelFlags(await ollamaFor()), ...mend);
    expect(JSON.parse(fixed.stdout), fixed.stderr).toMatchObject({ fix: { outcome: "fixed" } });
    expect((await inProject(process.execPath, "examples/workspace/session.mjs")).stdout).toContain("+Hello\n");
    // This loads the MCP SDK before it looks at the root.
    expect((await inProject(porthole, "mcp", "--root", "absent")).stderr).toContain("is not a folder");

    expect(await inProject(process.execPath, TSC)).toMatchObject({ ok: true, stdout: "" });
    expect(await inProject(process.execPath, "consumer.js")).toMatchObject({ ok: true, stdout: "4 true\n" });
    user.write({ "consumer.ts": CONSUMER.replace("lines: number", "lines: string") });
    const wrong = await inProject(process.execPath, TSC, "--noEmit");
    expect(wrong.stdout).toMatch(/^consumer.ts.*'number' is not assignable to type 'string'.\n$/);
  },
);
