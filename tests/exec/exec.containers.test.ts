import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, it } from "vitest";
import { execExitCode, execJob, resume, verify } from "../../src/index.js";
import { CLI, ollamaFor, project } from "../rig/project.js";

const [engine] = inject("engines");
const SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";
const files = {
  "app/a.txt": "one\n",
  "app/old.txt": "",
  "app/.gitignore": "*.env\n",
  "app/my.env": `TOKEN=${SECRET}\n`,
};
const sh = (script: string) => ["--", "sh", "-c", script];

function recorded(runsDir: string): string {
  const entries = readdirSync(runsDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")).join("");
}

describe("porthole exec", () => {
  it("gives the command's output, exit code and input, and records no secret and no file", async () => {
    const user = project({ ...files, "app/unseen.txt": "a line that nothing prints\n" }, engine);
    const script = `cat /dev/stdin my.env; echo $PWD $A > /dev/stdout; touch ~/x; echo oops > /dev/stderr; exit 7`;
    const flags = ["--env", "A=b=c", "--env", "DB_PASSWORD=hunter2secret"];
    const { code, stdout, stderr } = await user.cli(["exec", "app", ...flags, ...sh(script)], {}, "\x10\x11 in\n");

    expect({ code, stdout }).toEqual({ code: 7, stdout: `\x10\x11 in\nTOKEN=${SECRET}\n/workspace b=c\n` });
    expect(stderr).toMatch(/^oops\n.*exited with code 7/m);
    expect(recorded(user.runsDir)).toMatch(/unseen\.txt.*sha256/);
    expect(recorded(user.runsDir)).toContain("/workspace b=c");
    expect(recorded(user.runsDir)).not.toMatch(/ghp_0123|hunter2|nothing prints/);

    expect(await verify(undefined, user)).toMatchObject({ ok: true, checked: { tree_entries: 5 } });
    user.write({ "app/a.txt": "two\n" });
    expect((await verify(undefined, user)).changed_inputs).toEqual([{ file: "app/a.txt", reason: "has changed" }]);
  });

  it("brings changes back as files and as a patch, and leaves the folder alone", async () => {
    const { cli, dir } = project(files, engine);
    const script = `echo two >> a.txt; rm old.txt; printf '\\0\\377' > b.bin; ln -s /etc/passwd out; touch /slice/x`;
    execFileSync("git", ["init", "-q"], { cwd: dir });
    const { code, stdout, stderr } = await cli(["exec", "app", "--json", "--out", "o", "--patch", "p", ...sh(script)]);

    expect(code).toBe(1);
    expect(JSON.parse(stdout).results).toMatchObject([
      {
        command: { exit_code: 1, stdout: "", stderr: expect.stringContaining("Read-only") },
        changes: [
          { path: "a.txt", change: "modified" },
          { path: "b.bin", change: "added" },
          { path: "old.txt", change: "deleted" },
        ],
        refused: [{ path: "out" }],
      },
    ]);
    expect(readdirSync(join(dir, "app")).sort()).toEqual([".gitignore", "a.txt", "my.env", "old.txt"]);
    expect(readdirSync(join(dir, "o")).sort()).toEqual(["a.txt", "b.bin"]);
    execFileSync("sh", ["-c", String(/apply it with: (.*)/.exec(stderr)?.[1])], { cwd: dir });
    expect(["a.txt", "b.bin"].map((name) => readFileSync(join(dir, "app", name), "latin1"))).toEqual([
      "one\ntwo\n",
      "\0\xff",
    ]);
  });

  it("prints as the command does, and ends it when nobody reads any more", async () => {
    const { dir, env } = project(files, engine);
    const child = spawn(process.execPath, [CLI, "exec", ...sh("echo ready; read line; yes $line")], { cwd: dir, env });
    expect(`${(await once(child.stdout, "data"))[0]}`).toBe("ready\n");
    child.stdin.write("again\n");
    expect(`${(await once(child.stdout, "data"))[0]}`).toMatch(/^again\n/);
    child.stdout.destroy();
    expect((await once(child, "exit"))[0]).toBe(141);
  });

  it.for<[string, string[], number, RegExp]>([
    ["time", ["--timeout", "1", ...sh("echo before; sleep 60")], 124, /before.*limit of 1 s .*--timeout/s],
    ["memory", ["--memory", "128", "--", "node", "-e", "Buffer.alloc(4e8, 1)"], 137, /128 MB .*--memory/],
    [
      "processes",
      ["--processes", "32", ...sh("for i in $(seq 40); do sleep 9 & done")],
      2,
      /32 processes.*--processes/,
    ],
    ["room", ["--scratch", "2", ...sh("head -c 3000000 /dev/zero > big")], 1, /2 MB of new files .*--scratch/],
    ["a missing program", ["--", "no-such-program"], 127, /no-such-program: not found/],
    ["a failed script", ["--prepare", "echo unready; exit 9", ...sh("echo ran")], 9, /^unready\n.*prepares it exited/s],
  ])("names %s", async ([, args, exit, said]) => {
    const { code, stdout, stderr } = await project(files, engine).cli(["exec", "app", ...args]);
    expect({ code, said: stdout + stderr }).toEqual({ code: exit, said: expect.stringMatching(said) });
  });

  it.for<[string[], RegExp]>([
    [["exec", "npm", "test"], /then -- and the command/],
    [["exec", "nowhere", "--", "true"], /nowhere/],
    [["exec", "--env", "A", "--", "true"], /NAME=VALUE/],
    [["exec", "--out", "app", "--", "true"], /lies in the input folder/],
    [["exec", "app", "--out", "link", "--", "true"], /is a link/],
    [["exec", "--image", "absent:1", "--", "true"], /absent:1/],
  ])("fails with 125 on %j", async ([args, cause]) => {
    const { cli, dir } = project(files, engine);
    symlinkSync(join(dir, ".."), join(dir, "link"));
    expect(await cli(args)).toEqual({ code: 125, stdout: "", stderr: expect.stringMatching(cause) });
  });
});

describe("a workspace in a job", () => {
  it("streams output as events, marks a cut in the record, and is never served from the cache", async () => {
    const { run, eventsOf } = project(files, engine);
    const job = execJob({ path: "app", command: ["sh", "-c", "seq 200000; cat /proc/sys/kernel/random/uuid"] });
    const first = await run(job, { cache: true });
    const printed = Buffer.concat(eventsOf("output").map(({ data }) => data)).toString();
    const second = await run(job, { cache: true });

    expect(printed.split("\n").length).toBe(200_002);
    expect(first.results[0].command?.stdout).toMatch(/^1\n2\n.*\d\n\n\[\d+ bytes left out\]\n\d+\n.*200000\n/s);
    expect(second.results[0].command?.stdout).not.toBe(first.results[0].command?.stdout);
    expect(execExitCode(second)).toBe(0);
  });

  it("keeps a failed command's output, takes the exit codes that the job allows, and says what redaction changed", async () => {
    const user = project({ ...files, "app/key file.txt": `token = ${SECRET}\n` }, engine);
    const command = ["sh", "-c", "echo 'FAILED test_a - $N'$N; seq 50; echo 1 failed; exit 1"];
    const lint = `echo '{"findings":[{"evidence":["key file.txt:1"],"finding":"A key.","severity":"low"}]}'`;
    const result = await user.run({
      inputs: ["app"],
      slices: { by: "all" },
      workers: [
        { name: "strict", command, env: { N: 5 } },
        { name: "lenient", command, workspace: true, exit_codes: [0, 1], budget: { cpus: 0.5, processes: 64 } },
        { name: "lint", command: ["sh", "-c", lint], workspace: true, output: "findings" },
      ],
    });

    expect(result.results).toMatchObject([
      { reason: expect.stringMatching(/code 1: FAILED test_a - \$N5 \| 1 failed$/), command: { exit_code: 1 } },
      { accepted: true, attempts: [{ receipt: { sandbox: { inside: { cpus: 0.5, processes: 64 } } } }] },
      { citations: [{ file: "app/key file.txt", line: 1, text: expect.stringMatching(/^token = \[REDACTED/) }] },
    ]);
    expect(result.notes.filter((note) => note.includes("strict"))).toEqual([
      expect.stringContaining("redacted: app/key file.txt"),
      expect.stringContaining("renamed: app/key file.txt"),
    ]);
    expect(await verify(undefined, user)).toMatchObject({ ok: true });
  });

  it("accepts a model's patch only if its check passes on the patched tree, and shows the model no secret", async () => {
    const edits = ["echo wrong > a.txt", "echo right > a.txt"];
    const ollama = await ollamaFor(({ step, fit }) =>
      step === 1
        ? { tool: "shell", command: `cat my.env; touch /tmp/left; ${edits.shift()}` }
        : { tool: "answer", result: fit },
    );
    const user = project({ ...files, "app/b.txt": `token = ${SECRET}\n` }, engine);
    const checks = [{ command: ["sh", "-c", "test ! -e /tmp/left && grep -q ghp_ my.env && grep right a.txt"] }];
    const worker = { name: "fix", task: "Mend it.", tools: ["shell" as const], workspace: true, checks };
    const options = { ollama: [ollama.url], patch: join(user.dir, "p") };
    const { results } = await user.run({ inputs: ["app"], slices: { by: "all" }, workers: [worker] }, options);

    expect(results).toMatchObject([
      {
        attempts: [{ cause: "user-check" }, { outcome: "accepted" }],
        patch: expect.stringContaining("-one\n+right\n"),
      },
    ]);
    expect(readFileSync(options.patch, "utf8")).toBe(results[0].patch);
    const read = ollama.chats.map(({ prompt }) => prompt).join();
    expect(read).toContain("TOKEN=[REDACTED");
    expect(read).not.toContain(SECRET);
    expect(await verify(undefined, user)).toMatchObject({ ok: true });
  });

  it("is not resumed without a secret that its record does not keep", async () => {
    const user = project(files, engine);
    const job = execJob({ path: "app", command: ["true"], env: { API_TOKEN: SECRET } });
    await user.run(job, { runtime: "absent" }).catch(() => {});
    await expect(resume(undefined, user.options())).rejects.toThrow("needs API_TOKEN");
  });
});
