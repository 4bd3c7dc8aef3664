// The gate's script in a process of this machine's, in front of a worker that only echoes.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { gatedWorker, passGate } from "../../../src/backend/kubernetes/gate.js";
import type { Launched } from "../../../src/backend/kubernetes/launcher.js";
import { project } from "../../rig/project.js";

test("the lead reads every byte that the worker prints, and the container's log has none in the clear", async () => {
  const { dir } = project({ "echo.cjs": 'process.stdin.on("data", (chunk) => process.stdout.write(chunk))' });
  const pod = spawn(process.execPath, gatedWorker(join(dir, "echo.cjs")));
  onTestFinished(() => void pod.kill());
  const log = buffer(pod.stdout.pipe(new PassThrough()));
  const launched = {
    stdin: pod.stdin,
    stdout: pod.stdout.pipe(new PassThrough()),
    destroy: () => pod.kill(),
  } as unknown as Launched;

  const { stdout } = await passGate(launched, async () => []);
  const sent = Buffer.from("a secret\r\n\0é".repeat(100_000));
  pod.stdin.end(sent);
  expect((await buffer(stdout)).equals(sent)).toBe(true);
  expect([(await log).length > sent.length, (await log).includes("secret")]).toEqual([true, false]);
});
