import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { optionsFrom } from "../../src/cli/options.js";
import { dryRun, loadJob } from "../../src/index.js";
import { jobSchema } from "../../src/jobs/schema.js";
import { project } from "../rig/project.js";

const head = "version: 1\ninputs: [in]\nworkers:\n";
const load = (content: string | Buffer, name = "job.yaml") => loadJob(join(project({ [name]: content }).dir, name));

describe("a job file", () => {
  it.each([
    [
      "a misspelt field",
      `${head}  - name: a\n    task: t\n    budgett: {}\n`,
      ":6: workers[0].budgett: There is no such field",
    ],
    [
      "a wrong type",
      `${head}  - name: a\n    command: wc -l\n`,
      ":5: workers[0].command: Give the program and its arguments as a list",
    ],
    ["a missing field", `${head}  - task: t\n`, ":4: workers[0].name: This field is required"],
    [
      "neither task nor command",
      `${head}  - name: a\n`,
      ":4: workers[0].task: A worker needs a task, a role or a command",
    ],
    [
      "a misspelt schema keyword",
      `${head}  - name: a\n    task: t\n    output: { type: object, requried: [a] }\n`,
      ':6: workers[0].output: This is not a usable JSON Schema: strict mode: unknown keyword: "requried"',
    ],
    [
      "a schema's unknown type",
      `${head}  - name: a\n    task: t\n    output: { type: text }\n`,
      ":6: workers[0].output: This is not a usable JSON Schema",
    ],
    [
      "a cycle",
      `${head}  - { name: a, task: t, after: [b] }\n  - { name: b, task: t, after: [a] }\n`,
      ":4: workers[0].after: These form a cycle: a after b after a",
    ],
    [
      "an unknown stage",
      `${head}  - { name: a, task: t, after: [c] }\n`,
      ':4: workers[0].after: There is no worker named "c"',
    ],
    [
      "one name twice",
      `${head}  - { name: a, task: t }\n  - { name: A, task: t }\n`,
      ":5: workers[1].name: Another worker",
    ],
    [
      "a wish for the host's network",
      `${head}  - { name: a, task: t, network: host }\n`,
      ":4: workers[0].network: There is no such field",
    ],
    [
      "an impostor",
      `${head}  - { name: a, task: t, impostor: [sh] }\n`,
      ":4: workers[0].impostor: There is no such field",
    ],
    [
      "a later version",
      "version: 2\ninputs: [in]\nworkers: [{ name: a, task: t }]\n",
      ":1: version: This porthole reads version 1",
    ],
    [
      "a condition on a field that is not there",
      `${head}  - { name: a, task: t }\n  - { name: b, task: t, after: [a], when: { a.sevrity: high } }\n`,
      ':5: workers[1].when: The output of "a" has no field "sevrity"',
    ],
    [
      "a name in another style",
      `${head}  - { name: a, task: t, onFailure: fail }\n`,
      ":4: workers[0].onFailure: There is no such field; names are written like on_failure",
    ],
    [
      "too many steps",
      `${head}  - { name: a, task: t, budget: { steps: 99 } }\n`,
      ":4: workers[0].budget.steps: Give at most 50",
    ],
    [
      "no step to answer in",
      `${head}  - { name: a, role: explore, budget: { steps: 1 } }\n`,
      ":4: workers[0].budget: A worker with tools needs two steps",
    ],
    [
      "a scope that nothing reads",
      `${head}  - { name: a, task: t, scope: [x] }\n`,
      ':4: workers[0].scope: Only the tool "context"',
    ],
    [
      "a second opinion that would never come",
      `${head}  - { name: a, role: explore, second_opinion: high }\n`,
      ":4: workers[0].second_opinion: This worker's output has no severity",
    ],
    [
      "an unknown way to slice",
      `${head}  - { name: a, task: t }\nslices: { by: page }\n`,
      ":5: slices.by: Give one of file, directory",
    ],
    [
      "an overlap that is too large",
      `${head}  - { name: a, task: t }\nslices: { by: lines, overlap: 100 }\n`,
      ":5: slices: An overlap of 100",
    ],
    ...[
      ["{ $async: true, type: object }", "$async is not supported"],
      ['{ $ref: "#" }', 'the reference "#" leads back to itself'],
      ['{ anyOf: [{ type: string }, { $ref: "#" }] }', 'the reference "#" leads back'],
      ['{ properties: { a: { $ref: "#/properties/a" } } }', 'the reference "#/properties/a" leads back'],
      ['{ $defs: { a: { $anchor: a, not: { $ref: "#a" } } } }', 'the reference "#a" leads back'],
    ].map(([schema, problem]) => [
      `the schema ${schema}`,
      `${head}  - name: a\n    task: t\n    output: ${schema}\n`,
      `:6: workers[0].output: This is not a usable JSON Schema: ${problem}`,
    ]),
    [
      "a non-breaking space as indent",
      `${head}  - name: a\n  \u00a0 task: t\n`,
      ":5: Column 3 holds a non-breaking space",
    ],
    ["a non-breaking space after a colon", `${head}  - name:\u00a0a\n`, ":4: Column 10 holds a non-breaking space"],
    [
      "a non-breaking space in a list",
      `${head}  - name: a\n    command: [ls,\u00a0-l]\n`,
      ":5: Column 18 holds a non-",
    ],
    ["a space of no width", `${head}  - name: a\n    ta\u200bsk: t\n`, ":5: Column 7 holds an unusual space (U+200B)"],
    [
      "a mistake beside a non-breaking space",
      `${head}  - task: 5\u00a0kB\n`,
      ":4: workers[0].name: This field is required",
    ],
    ["a field left empty", `${head}  - name: a\n    task:\n`, ":5: workers[0].task: This has no value"],
    ["a Markdown fence around it", `\`\`\`yaml\n${head}\`\`\`\n`, ":1: It starts with a Markdown code fence"],
    ["broken YAML", `${head}  - name: a\n\ttask: t\n`, ":5: Tabs are not allowed"],
  ])("with %s is refused with its line", async (_, content, message) => {
    await expect(load(content)).rejects.toMatchObject({
      code: "usage",
      message: expect.stringContaining(`job.yaml${message}`),
    });
  });

  it("reads the same as JSON, and as Windows saves it", async () => {
    const yaml = `${head}  - name: a\n    task: t\n`;
    const { workers } = await load(yaml);
    const windows = `\ufeff${yaml.replaceAll("\n", "\r\n")}`;
    for (const content of [windows, Buffer.from(windows, "utf16le")])
      expect((await load(content)).workers).toEqual(workers);
    expect(
      (await load('{\n\t"version": 1, "inputs": ["in"], "workers": [{"name": "a", "task": "t"}]\n}', "job.json"))
        .workers,
    ).toEqual(workers);
  });

  it("may have a non-breaking space in a sentence or in quotes", async () => {
    const yaml = `${head}  - name: a\n    task: Dites\u00a0:\u00a0oui\n  - { name: b, command: [grep, "\u00a0"] }\n`;
    expect((await load(yaml)).workers).toMatchObject([
      { task: "Dites\u00a0:\u00a0oui" },
      { command: ["grep", "\u00a0"] },
    ]);
  });

  it("may have the schema of a tree", async () => {
    const output = '{ type: object, properties: { children: { type: array, items: { $ref: "#" } } } }';
    expect((await load(`${head}  - { name: a, task: t, output: ${output} }\n`)).workers).toHaveLength(1);
  });

  it("may use one anchor 120 times, and may not expand without end", async () => {
    const users = Array.from({ length: 120 }, (_, index) => `  - { name: w${index}, task: t, budget: *small }\n`);
    const { workers } = await load(`${head}  - { name: a, task: t, budget: &small { seconds: 5 } }\n${users.join("")}`);
    expect(workers.map(({ budget }) => budget.seconds)).toEqual(Array(121).fill(5));

    const levels = Array.from({ length: 9 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]\n`);
    await expect(load(`l0: &l0 x\n${levels.join("")}`)).rejects.toThrow("Its anchors expand more than 10,000 times");
  });

  it("takes its paths from its own folder, and obeys its own patterns", async () => {
    const { dir } = project({
      "jobs/job.yaml": `${head}  - { name: a, role: explore }\nignore: ["*.tmp"]\n`,
      "jobs/in/a.txt": "a\n",
      "jobs/in/b.tmp": "b\n",
      "jobs/.gitignore": "*.txt\n",
    });
    expect((await dryRun(await loadJob(join(dir, "jobs/job.yaml")))).slices).toEqual([
      { slice_id: "s1", file: "in/a.txt", start_line: 1, end_line: 1, text: "a\n" },
    ]);
  });

  it("has a JSON Schema for editors, which scripts/schema.mjs keeps current", () => {
    expect(JSON.parse(readFileSync("schema/job.schema.json", "utf8"))).toEqual(
      z.toJSONSchema(jobSchema, { io: "input" }),
    );
  });
});

describe("stored formats", () => {
  const samples = (prefix: string) =>
    readdirSync("tests/jobs/fixtures")
      .filter((name) => name.startsWith(prefix))
      .map((name) => `tests/jobs/fixtures/${name}`);

  it.each(samples("job-"))("%s opens whole", async (path) => {
    const { workers, recovery } = await loadJob(path);
    expect(workers.map(({ name }) => name)).toEqual(["route", "everything", "count"]);
    expect(recovery).toEqual({ retries: 2, diagnose: true });
  });

  it.each(samples("config-"))("%s opens whole", async (config) => {
    expect(await optionsFrom({ config }, {})).toMatchObject({
      ollama: ["gpu-1", "gpu-2"],
      maxEscalations: 2,
      cache: false,
      kubernetes: { namespace: "porthole" },
    });
  });
});
