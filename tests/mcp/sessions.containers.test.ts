import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { verify } from "../../src/index.js";
import { containersOf, project } from "../rig/project.js";
import { connect } from "./client.js";

const [engine] = inject("engines");
const sh = (script: string) => ["sh", "-c", script];

test("the official client works in a workspace, through calls that outlast their requests", async () => {
  const user = project({ "app/a.txt": "one\n", "app/my.env": "DB_PASSWORD=hunter2secret\n", "beside/a": "" }, engine);
  const { client, ask, call } = await connect(user, ["--root", "app", "--exec", "--wait", "1"]);
  // The client holds each reply against the output schema that it was given here.
  await client.listTools();
  const toEnd = async (reply) =>
    reply.status === "running" ? toEnd(await ask("wait_for_call", { call_id: reply.call_id })) : reply;
  const { workspace_id } = await toEnd(await ask("workspace_open", { watch: true }));
  const use = async (name: string, input = {}) => toEnd(await ask(`workspace_${name}`, { workspace_id, ...input }));
  const refusal = (name: string, input: object) => use(name, input).then(JSON.stringify, ({ message }) => message);

  const long = await ask("workspace_run", {
    workspace_id,
    command: sh("until cat go; do sleep 0.2; done 2>&-; exit 3"),
  });
  expect(long).toMatchObject({ status: "running", call_id: expect.any(String) });
  expect(long).not.toHaveProperty("failed");
  const endless = await ask("exec", { command: ["sleep", "600"] });
  expect(await toEnd(await ask("exec", { command: ["true"] }))).toMatchObject({ failed: false });
  expect(await toEnd(await ask("cancel_call", { call_id: endless.call_id }))).toMatchObject({ status: "interrupted" });
  expect(await use("run", { command: sh("cat >> a.txt"), stdin: "two\n" })).toMatchObject({ failed: false });
  await use("write", { path: "go", content: "gone\n" });
  for (const _ of ["once", "again"])
    expect(await toEnd(long)).toMatchObject({ failed: true, exit_code: 3, stdout: "gone\n" });
  expect(await use("run", { command: ["sleep", "9"], timeout_seconds: 0.1 })).toMatchObject({ exit_code: 124 });

  const secret = await use("read", { path: "my.env" });
  expect(secret).toMatchObject({ redacted: true, content: expect.not.stringContaining("hunter2") });
  expect(await refusal("write", { path: "./my.env", content: secret.content })).toContain("holds a secret");
  const binary = Buffer.alloc(30_000, 0xff).toString("base64");
  await use("write", { path: "/tmp/blob", content: binary, encoding: "base64" });
  const start = await use("read", { path: "/tmp/blob" });
  expect(start.content + (await use("read", { path: "/tmp/blob", offset: start.next_offset })).content).toBe(binary);

  const patch = await use("patch");
  expect(patch).toMatchObject({ changed: 2, redacted: false, content: readFileSync(patch.file, "utf8") });

  await use("run", { command: sh("cat ~/.aws/credentials") });
  const closed = await use("close");
  expect(closed).toMatchObject({ status: "complete", changes: [{ path: "a.txt" }, { path: "go" }] });
  expect(JSON.stringify(closed.findings)).toContain(".aws/credentials");
  expect((await verify(closed.directory, { digest: closed.digest })).ok).toBe(true);
  execFileSync("git", ["apply"], { cwd: join(user.dir, "app"), input: patch.content });
  expect(readFileSync(join(user.dir, "app/a.txt"), "utf8")).toBe("one\ntwo\n");
  expect(await refusal("run", { command: ["true"] })).toContain("it was closed");
  expect(await call("workspace_open", { path: "../beside" })).toMatchObject({ isError: true });

  const forgotten = await toEnd(await ask("workspace_open", {}));
  expect(await containersOf(engine, forgotten.workspace_id)).toHaveLength(1);
  await client.close();
  await expect.poll(() => containersOf(engine, forgotten.workspace_id), { timeout: 20_000 }).toEqual([]);
});
