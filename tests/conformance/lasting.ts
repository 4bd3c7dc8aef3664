// What a lasting workspace is, on every backend. The cases share one container, as a user's commands would.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { openWorkspace, resume, verify } from "../../src/index.js";
import { type Backend, setUp, sh } from "./backend.js";

const SERVER = `require("http").createServer((_, reply) => { console.log("asked"); reply.end("pong"); }).listen(8080)`;
const CALL = `(function call() {
  require("http").get("http://127.0.0.1:8080", (reply) => reply.pipe(process.stdout)).on("error", () => setTimeout(call, 50));
})()`;
/** Prints how many processes have this in their command line. The brackets keep it from finding itself. */
const count = (pattern: string) => sh(`cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -c '${pattern}'`);

export async function opened(backend: Backend, files = {}, described = {}) {
  const user = await setUp(backend, files);
  const box = await openWorkspace({ path: user.dir, ...described }, user.options());
  onTestFinished(async () => void (await box.close()));
  return { ...user, box };
}

export function lastingWorkspaces(backend: Backend): void {
  test("files and servers last, commands run side by side, and a stopped one takes only its own processes", async () => {
    const { box, dir, runsDir, options } = await opened(backend, { "a.txt": "one\n", "sub/b.txt": "two\n" });
    expect(await box.exec(["sh", "-c", 'node -e "$0" & echo started', SERVER])).toEqual({
      exit_code: 0,
      stdout: "started\n",
      stderr: "",
    });

    const chunks: string[] = [];
    const [waiter, own, missing] = await Promise.all([
      box.exec(sh("until [ -e go ]; do sleep 0.05; done; echo went >/dev/stderr; exit 3")),
      box.exec(sh('cat b.txt -; echo "$WHO $PWD"; touch ../go'), {
        ...{ cwd: "sub", env: { WHO: "me" }, stdin: Readable.from(["in", "put\n"]) },
        onOutput: (chunk, stream) => chunks.push(`${stream}:${chunk}`),
      }),
      box.exec(["no-such-program"]),
    ]);
    expect([waiter.exit_code, waiter.stderr, missing.exit_code]).toEqual([3, "went\n", 127]);
    expect(own.stdout).toBe("two\ninput\nme /workspace/sub\n");
    expect(chunks.join("").replaceAll("stdout:", "")).toBe(own.stdout);

    // One of its children leaves its process group, its session and its parent.
    const daemon = `require("child_process").spawn("sleep", ["4321"], { detached: true, stdio: "ignore" }).unref()`;
    const abort = new AbortController();
    const stubborn = ["sh", "-c", 'trap "" TERM; node -e "$0"; echo half > half.txt; echo up; sleep 4321', daemon];
    let whileRunning = "";
    const onOutput = () =>
      void box.exec(count("^432[1]$")).then(({ stdout }) => {
        whileRunning = stdout;
        abort.abort();
      });
    expect(await box.exec(stubborn, { signal: abort.signal, onOutput })).toMatchObject({
      exit_code: 130,
      stdout: "up\n",
    });
    expect([Number(whileRunning) > 0, (await box.exec(count("^432[1]$"))).stdout]).toEqual([true, "0\n"]);
    expect(await box.exec(["sleep", "60"], { timeoutSeconds: 0.2 })).toMatchObject({
      exit_code: 124,
      stopped: "timeout",
    });
    expect((await box.exec(["node", "-e", CALL])).stdout).toBe("pong");

    await box.write("a.txt", "one\nmore\n");
    await box.write("new/deep/bytes", Buffer.from([0, 255, 10]));
    expect([`${await box.read("half.txt")}`, [...(await box.read("new/deep/bytes"))]]).toEqual([
      "half\n",
      [0, 255, 10],
    ]);
    await box.exec(sh("rm go; mkdir shut; echo x > shut/in; chmod 0 shut/in shut"));
    const changes = await box.changes();
    expect(changes.map(({ path }) => path)).toEqual(["a.txt", "half.txt", "new/deep/bytes", "shut/in"]);
    execFileSync("git", ["apply"], { cwd: dir, input: await box.patch() });
    expect(await box.changes()).toEqual(changes);
    expect((await box.exec(sh("stat -c %a shut"))).stdout).toBe("0\n");
    expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("one\nmore\n");
    execFileSync("git", ["apply", "-R"], { cwd: dir, input: await box.patch() });

    const unfinished = box.exec(["sleep", "60"]);
    const result = await box.close();
    expect((await unfinished).stopped).toBe("aborted");
    expect(result).toMatchObject({ status: "complete", results: [{ result: { commands: 12 }, changes }] });
    await expect(box.exec(["true"])).rejects.toThrow("it was closed");
    expect(await verify(box.runId, { runsDir })).toMatchObject({ ok: true, state: "complete" });
    await expect(resume(box.runId, options())).rejects.toThrow("lasting workspace");
  });

  test("a hostile command cannot stall, misdirect or end the worker", async () => {
    const { box } = await opened(backend, { plain: "text" }, { memoryMb: 200 });
    await box.exec(sh("mkfifo pipe; ln -s /proc/self/fd/1 line; ln -s /proc/self self; ln -s plain near"));
    expect(`${await box.read("near")}`).toBe("text");
    for (const path of ["pipe", "line", "self/environ", "/etc/passwd", "../porthole/worker.cjs", ".", "absent"]) {
      await expect(box.read(path), path).rejects.toThrow(`Cannot read ${path}: `);
    }
    for (const path of ["pipe", "line", "self/comm", "/etc/new", "plain/below", "."]) {
      await expect(box.write(path, "x"), path).rejects.toThrow(`Cannot write ${path}: `);
    }
    await expect(box.exec(["true"], { cwd: "absent" })).rejects.toThrow("there is no folder /workspace/absent");

    await box.exec(sh("rm pipe line self; (while :; do head -c 900000 /dev/zero > big; : > big; done) & echo"));
    for (let round = 0; round < 5; round++) await box.patch();
    if (backend.options().runtime === undefined) {
      expect((await box.exec(sh("kill -TERM 1; kill -KILL -1; exit 7"))).exit_code).toBe(7);
    }
    if (backend.survivesMemoryKill) {
      const hog = await box.exec(sh('node -e "for (const all = []; ; ) all.push(Buffer.alloc(2 ** 24, 1))" | cat'));
      expect(hog).toMatchObject({ exit_code: 137, stopped: "memory" });
    }
    expect((await box.exec(["cat", "plain"])).stdout).toBe("text");
  });
}
