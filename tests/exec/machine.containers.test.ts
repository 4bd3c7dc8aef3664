// A workspace behaves as a machine does, and what is typed or refused goes no further than it should.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { execJob, resume } from "../../src/index.js";
import { project } from "../rig/project.js";

const [engine] = inject("engines");
const SECRET = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB";

it("reaps orphans as they die, has room in shared memory, and keeps what was written before a timeout", async () => {
  const user = project({ "app/a": "" }, engine);
  const script = `
    pid=$(sleep 60 >/dev/null 2>&1 & echo $!); kill $pid
    while kill -0 $pid 2>/dev/null; do sleep 0.05; done
    head -c 134217728 /dev/zero > /dev/shm/big && echo half > report.txt
    sleep 60`;
  const { code, stderr } = await user.cli(["exec", "app", "--timeout", "4", "--out", "out", "--", "sh", "-c", script]);
  expect([code, readFileSync(join(user.dir, "out/report.txt"), "utf8")], stderr).toEqual([124, "half\n"]);
});

it("keeps a secret that was typed in a command, a script or a check out of the record, and then will not resume", async () => {
  const user = project({ "app/a": "" }, engine);
  const job = execJob({
    path: "app",
    prepare: `export GITHUB_TOKEN=${SECRET}`,
    command: ["true", "--password", "hunter2secret"],
  });
  Object.assign(job.workers[0], { checks: [{ command: ["false", SECRET] }], on_failure: "fail" });
  const result = await user.run(job);

  const files = readdirSync(user.runsDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join("");
  expect(stored).toContain("--password");
  expect(stored + JSON.stringify(result)).not.toMatch(/hunter2|ghp_0123/);
  await expect(resume(result.run_id, user.options())).rejects.toThrow("a secret that was typed in a command");
});

it.for([
  ["good", 0, true],
  ["broken", 3, false],
] as const)(
  "`run` takes --allow-host, and saves a command's %s work only if its check passes",
  async ([word, exit, isSaved]) => {
    const command = ["sh", "-c", `test -n "$HTTP_PROXY" && echo ${word} > f`];
    const workers = [
      { name: "w", command, workspace: true, on_failure: "fail", checks: [{ command: ["grep", "good", "f"] }] },
    ];
    const job = JSON.stringify({ version: 1, inputs: ["in"], slices: { by: "all" }, workers });
    const user = project({ "in/f": "", "job.json": job }, engine);
    const { code } = await user.cli([
      "run",
      "job.json",
      "--allow-host",
      "registry.example",
      "--out",
      "out",
      "--patch",
      "p",
    ]);
    expect([code, ...["out/f", "p"].map((path) => existsSync(join(user.dir, path)))]).toEqual([exit, isSaved, isSaved]);
  },
);

it("writes the patch of an interrupted command when it is resumed, and says so when it no longer can", async () => {
  const user = project({ "app/a": "" }, engine);
  const job = execJob({ path: "app", command: ["sh", "-c", "echo new > a"] });
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "attempt-started" && stop.abort();
  expect((await user.run(job, { signal: stop.signal, onEvent })).status).toBe("interrupted");

  expect((await user.cli(["runs", "resume", "--patch", "p"])).code).toBe(0);
  expect(readFileSync(join(user.dir, "p"), "utf8")).toContain("+new");
  expect((await user.cli(["runs", "resume", "--patch", "again"])).stderr).toContain("a record keeps no files");
});
