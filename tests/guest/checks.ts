// Runs inside the guest, as `node checks.mjs ENGINE`: the built command, used as a person would, on the engine that it finds.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { LEAD, scriptedOllama, WORKER } from "../rig/ollama.js";
import { NEEDS_ONE_PACKAGE, onePackageRegistry, USES_ONE_PACKAGE } from "../rig/one-package.js";
import { CHECKS, type Check, reportLine } from "./plan.js";

process.env.PORTHOLE_OFFLINE = "1";

const engine = String(process.argv[2]);
const folder = mkdtempSync(join(homedir(), "work-"));
mkdirSync(join(folder, "project"));
writeFileSync(join(folder, "project/a.txt"), "one\n");

/** Gives the command's JSON, once its exit code is the one expected. */
async function porthole(expectedCode: number, command: string, ...args: string[]) {
  const argv = ["/mnt/porthole/dist/cli.js", command, "--json", ...args];
  const { code, stdout, stderr } = await new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, argv, { cwd: folder }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    child.stdin?.end();
  });
  assert.equal(code, expectedCode, `exit code ${code}\n${stderr}\n${stdout.slice(0, 6000)}`);
  return JSON.parse(stdout);
}

async function exec(expectedCode: number, flags: string[], command: string[]) {
  return (await porthole(expectedCode, "exec", "project", ...flags, "--", ...command)).results[0];
}

async function listener() {
  const heard: unknown[] = [];
  const server = createServer((request, response) => response.end(String(heard.push(request.url))));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { heard, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

const BODIES: Record<Check, () => Promise<void>> = {
  async "the isolation doctor"() {
    const { sandbox, probes, refusal, warnings } = await porthole(0, "doctor", "--isolation");
    assert.match(sandbox, engine === "docker" ? /^Docker/ : /^Podman/);
    assert.deepEqual(new Set(probes.map(({ status }: { status: string }) => status)), new Set(["held"]));
    assert.deepEqual([refusal, warnings], [null, []]);
  },

  async "exec with files out"() {
    const script = `echo two >> a.txt; mkdir b; echo new > b/c.txt; stat -c %u . ~; ulimit -Hc
      node -e 'dns.lookup("localhost", 4, (error, address) => console.log(error ?? address))'`;
    const { command, attempts } = await exec(0, ["--out", "out"], ["sh", "-c", script]);
    assert.equal(command.stdout, "65532\n65532\n0\n127.0.0.1\n");
    const files = ["out/a.txt", "out/b/c.txt", "project/a.txt"].map((name) => readFileSync(join(folder, name), "utf8"));
    assert.deepEqual(files, ["one\ntwo\n", "new\n", "one\n"]);
    assert.deepEqual(readdirSync(join(folder, "project")), ["a.txt"]);
    const { rootless, cgroup_version } = attempts[0].receipt.sandbox.applied;
    assert.deepEqual([rootless, cgroup_version], [engine === "podman-rootless", "2"]);
  },

  async "signals, and a process left running"() {
    const script = "sleep 999 & kill $!; wait $!; echo $?; sleep 999 &";
    assert.equal((await exec(0, ["--timeout", "60"], ["sh", "-c", script])).command.stdout, "143\n");
  },

  async "a watched command"() {
    const { watch } = await exec(0, ["--watch"], ["sh", "-c", "wc -c ~/.ssh/id_rsa"]);
    assert.deepEqual(
      [watch.traced.complete, watch.findings.map(({ rule }: { rule: string }) => rule)],
      [true, ["decoy-read"]],
    );
  },

  async "an allowed host"() {
    const [allowed, other] = [await listener(), await listener()];
    const script = `
      const { hostname, port } = new URL(process.env.HTTP_PROXY);
      for (const host of process.argv.slice(1)) {
        http.get({ hostname, port, path: "http://" + host + "/hello", headers: { host } }, (reply) => reply.resume());
      }`;
    const command = ["node", "-e", script, allowed.address, other.address];
    const { connections } = await exec(0, ["--allow-host", allowed.address], command);
    assert.deepEqual([allowed.heard, other.heard], [["/hello"], []]);
    assert.deepEqual(connections.map(({ allowed }: { allowed: boolean }) => allowed).sort(), [false, true]);
  },

  async "a memory kill"() {
    const command = ["node", "-e", "Array.from({ length: 32 }, () => Buffer.alloc(8 << 20, 1))"];
    const { attempts } = await exec(137, ["--memory", "128"], command);
    assert.equal(attempts[0].cause, "out-of-memory");
    await exec(0, ["--memory", "1024"], command);
  },

  async "a scripted triage"() {
    writeFileSync(join(folder, "api.log"), "INFO starting\nINFO ready\nERROR no space left on device\nINFO stopping\n");
    const ollama = await scriptedOllama();
    const models = ["--ollama", ollama.url, "--lead-model", LEAD, "--worker-model", WORKER];
    const { status, results, warnings } = await porthole(0, "triage", "api.log", "--no-cache", ...models).finally(
      ollama.close,
    );
    assert.deepEqual([status, results[0].accepted, warnings], ["complete", true, []]);
  },

  async "a lasting workspace"() {
    const { openWorkspace } = await import("porthole-runtime");
    const box = await openWorkspace(
      { path: join(folder, "project"), memoryMb: 200 },
      { runsDir: join(folder, "runs") },
    );
    try {
      await box.exec(["sh", "-c", "echo two >> a.txt; sleep 999 & echo $! > /tmp/server"]);
      assert.equal((await box.exec(["sleep", "60"], { timeoutSeconds: 1 })).exit_code, 124);
      const hog = await box.exec(["node", "-e", "for (const all = []; ; ) all.push(Buffer.alloc(2 ** 24, 1))"]);
      assert.deepEqual([hog.exit_code, hog.stopped], [137, "memory"]);
      assert.equal((await box.exec(["sh", "-c", "kill $(cat /tmp/server)"])).exit_code, 0);
      assert.match(String(await box.patch()), /^\+two$/m);
    } finally {
      await box.close();
    }
  },

  async "an install"() {
    mkdirSync(join(folder, "app"));
    for (const [name, text] of Object.entries(NEEDS_ONE_PACKAGE)) writeFileSync(join(folder, "app", name), text);
    Object.assign(process.env, (await onePackageRegistry()).env);
    const { results } = await porthole(0, "exec", "app", "--install", "--", ...USES_ONE_PACKAGE);
    assert.equal(results[0].command.stdout, "42\n");
  },

  async "a service"() {
    cpSync("/bin/busybox", join(folder, "web/bin/busybox"));
    writeFileSync(join(folder, "web/index.html"), "served\n");
    execFileSync("tar", ["-cf", "web.tar", "-C", "web", "."], { cwd: folder });
    const settings = ["-c", 'CMD ["/bin/busybox", "httpd", "-f", "-h", "/"]', "-c", "EXPOSE 80"];
    const client = engine === "docker" ? "docker" : "podman";
    execFileSync(client, ["import", ...settings, "web.tar", "localhost/web:1"], { cwd: folder, stdio: "pipe" });
    const call = 'http.get("http://web/", (reply) => reply.pipe(process.stdout))';
    assert.equal(
      (await exec(0, ["--service", "web=localhost/web:1"], ["node", "-e", call])).command.stdout,
      "served\n",
    );
  },
};

for (const check of CHECKS) {
  const passed = await BODIES[check]().then(
    () => true,
    (error) => console.log(error.message),
  );
  console.log(reportLine(engine, check, passed === true));
}
