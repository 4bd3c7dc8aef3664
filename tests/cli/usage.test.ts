import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { optionsFrom } from "../../src/cli/options.js";
import { settingsFrom } from "../../src/options/settings.js";
import { LEAD } from "../rig/ollama.js";
import { failingLogs, modelFlags, ollamaFor, project } from "../rig/project.js";

const files = {
  ...failingLogs("api"),
  "empty/.git/HEAD": "",
  "core.bin": Buffer.alloc(4096, "\x7fELF\0\0\x01"),
  "open.yaml": "version: 1\nnetwork: host\n",
};

describe("bad input gets one message with a remedy, and exit 2", () => {
  it.each([
    ["a missing path", ["triage", "nowhere"], /nowhere/],
    ["an empty folder", ["triage", "empty"], /no log to read in .*empty/],
    ["a binary file", ["triage", "core.bin"], /binary/],
    ["an unknown flag", ["triage", "logs", "--fast"], /unknown option '--fast'/],
    ["a bad number", ["triage", "logs", "--concurrency", "0"], /whole number, 1 to 256/],
    ["a bad address", ["triage", "logs", "--ollama", "ftp://x"], /not an Ollama address/],
    ["a missing job", ["run", "job.yaml"], /job.yaml: there is no such file/],
    [
      "a configuration that opens the network",
      ["triage", "logs", "--config", "open.yaml"],
      /open.yaml:2: network: .*Only the flag/,
    ],
    ["a glob that matches nothing", ["triage", "logs/*.txt"], /No file matches/],
    ["a time that is none", ["triage", "core.bin", "--since", "yesterday"], /since "yesterday": that is not a time/],
    [
      "a report of a dry run",
      ["triage", "logs", "--dry-run", "--html", "r.html"],
      /cannot be used with option '--html/,
    ],
    ["no engine", ["triage", "logs"], /no-engine\.sock/],
  ])("%s", async (_, args, cause) => {
    const { cli, dir } = project(files);
    const { code, stdout, stderr } = await cli([...args, ...modelFlags(await ollamaFor())]);

    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(cause);
    expect(stderr).not.toMatch(/\n\s+at |fault in porthole/);
    if (args[1] !== "logs") expect(existsSync(join(dir, ".porthole"))).toBe(false);
  });
});

it("says that nothing was found in healthy logs, with no engine and no model", async () => {
  const ollama = await ollamaFor();
  const { code, stdout } = await project({ "ok.log": "INFO up\nINFO 0 errors\n" }).cli([
    "triage",
    "ok.log",
    ...modelFlags(ollama),
  ]);
  expect({ code, requests: ollama.requests }).toEqual({ code: 0, requests: [] });
  expect(stdout).toContain("Nothing found.");
});

it("names a project's services on a dry run", async () => {
  const { cli } = project({
    "package.json": '{"scripts":{"test":"jest"}}',
    "compose.yaml": "services:\n  db:\n    image: postgres:17\n",
  });
  const args = ["test", "--dry-run", "--compose", "compose.yaml", "--service", "cache=redis"];
  expect((await cli(args)).stdout).toContain("Beside them runs db, from the image postgres:17.");
  expect(JSON.parse((await cli([...args, "--json"])).stdout).services).toEqual([
    { name: "db", image: "postgres:17" },
    { name: "cache", image: "redis" },
  ]);
});

it("prints the scanner's slices on a dry run, and records nothing", async () => {
  const { cli, runsDir } = project(files);
  const { code, stdout } = await cli(["triage", "logs", "--dry-run", "--json"]);
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    format: 1,
    slices: [{ slice_id: "s1", file: "api.log", start_line: 1, end_line: 4 }],
  });
  expect(existsSync(runsDir)).toBe(false);
});

it("lets flags beat the environment, and that the configuration", async () => {
  const config = join(project({ "c.yaml": `version: 1\nollama: configured\nlead_model: ${LEAD}\n` }).dir, "c.yaml");
  const settle = async (flags, env) => settingsFrom({ ...(await optionsFrom({ config, ...flags }, env)), env });

  expect(await settle({}, {})).toMatchObject({
    servers: [{ url: "http://configured:11434" }],
    models: { lead: LEAD, reviewer: LEAD },
  });
  const urls = async (flags, env) => (await settle(flags, env)).servers.map(({ url }) => url);
  expect(await urls({}, { OLLAMA_HOST: "exported" })).toEqual(["http://exported:11434"]);
  expect(await urls({ ollama: ["flagged"] }, { OLLAMA_HOST: "exported" })).toEqual(["http://flagged:11434"]);
  expect(await urls({ openai: ["flagged"] }, {})).toEqual(["http://flagged/v1"]);
});

it("describes every flag in docs/cli.md", async () => {
  const { createProgram } = await import("../../src/cli/program.js");
  const flagsOf = (command) => [...command.options.map(({ long }) => long), ...command.commands.flatMap(flagsOf)];
  const page = readFileSync("docs/cli.md", "utf8");
  expect(flagsOf(createProgram(() => {})).filter((flag) => !page.includes(flag))).toEqual([]);
});
