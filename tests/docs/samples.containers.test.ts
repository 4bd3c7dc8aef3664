// Runs what the manual shows on the shipped examples. What needs a model, a registry or the reader's files is only parsed.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, inject, test } from "vitest";
import { project } from "../rig/project.js";
import { commandsIn, PAGES } from "./pages.js";

const [engine] = inject("engines");

const needsNoModel = (args: string[]) =>
  args.includes("--dry-run") || (["exec", "test"].includes(args[0]) && !args.includes("--with-model"));
const commands = PAGES.flatMap(commandsIn).filter(
  (args) => args.some((word) => word.startsWith("examples/")) && needsNoModel(args),
);
const programs = PAGES.flatMap(({ path, blocks }) =>
  blocks
    .filter(
      ({ language, code }) => language === "ts" && code.includes('"examples/') && /execJob|openWorkspace/.test(code),
    )
    .map(({ code }) => ({ path, code })),
);

function reader(files = {}) {
  const user = project(files, engine);
  cpSync("examples", join(user.dir, "examples"), { recursive: true });
  return user;
}

test("the manual has samples of both kinds", () =>
  expect(Math.min(commands.length, programs.length)).toBeGreaterThan(0));

test.for([...new Map(commands.map((args) => [args.join(" "), args]))])("porthole %s", async ([, args]) => {
  const { code, stderr } = await reader().cli(args);
  expect(code, stderr).toBe(0);
});

test.for(programs)("the program in $path", async ({ code }) => {
  const { dir, env } = reader({ "sample.mts": code });
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(resolve("."), join(dir, "node_modules/porthole-runtime"));
  const { stdout } = await promisify(execFile)(resolve("node_modules/.bin/tsx"), ["sample.mts"], { cwd: dir, env });
  expect(stdout).not.toBe("");
});
