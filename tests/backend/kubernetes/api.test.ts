// What a healthy cluster will not do on demand, against a scripted API server. The rest is in tests/kubernetes.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import { attach } from "../../../src/backend/kubernetes/attach.js";
import { Cluster } from "../../../src/backend/kubernetes/cluster.js";
import { findTarget } from "../../../src/backend/kubernetes/config.js";
import { Lease } from "../../../src/backend/kubernetes/lease.js";
import { openBackend } from "../../../src/backend/open.js";
import { project } from "../../rig/project.js";

function kubeconfig(name: string, server: string, namespace?: string, exec?: object): string {
  const path = join(project().dir, "config");
  const config = {
    clusters: [{ name, cluster: { server, "insecure-skip-tls-verify": true } }],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    "current-context": name,
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

async function apiServer(listener: RequestListener, exec?: object) {
  const server = createServer((request, response) =>
    listener(request, response.setHeader("content-type", "application/json")),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const env = {
    KUBECONFIG: kubeconfig("test", `http://127.0.0.1:${(server.address() as AddressInfo).port}`, undefined, exec),
  };
  const open = (image?: string) => openBackend({ runId: "test", env, backend: "kubernetes", kubernetes: { image } });
  return { env, server, open, cluster: new Cluster(findTarget(env, {}), new AbortController().signal) };
}

test("the context and namespace are chosen as kubectl chooses them", () => {
  const files = [kubeconfig("a", "https://a.invalid", "team"), kubeconfig("b", "https://b.invalid")];
  const env = { KUBECONFIG: [...files, kubeconfig("a", "https://shadowed.invalid")].join(delimiter) };
  expect(findTarget(env, {})).toMatchObject({ server: "https://a.invalid", namespace: "team" });
  expect(findTarget(env, { context: "b" })).toMatchObject({ server: "https://b.invalid", namespace: "default" });
  expect(findTarget(env, { namespace: "other" }).namespace).toBe("other");
  expect(() => findTarget(env, { context: "c" })).toThrow('no cluster for the context "c"');
  expect(() => findTarget({ HOME: project().dir }, {})).toThrow("There is no kubeconfig");
});

test("a broken kubeconfig is named, and not quoted", () => {
  const KUBECONFIG = join(project({ config: "users: [{ token: hunter2\n  x: }}" }).dir, "config");
  expect(() => findTarget({ KUBECONFIG }, {})).toThrow(/^Cannot read the kubeconfig (?!.*hunter2)/s);
});

test("no image, the host network and a server that is down are each refused with their cause", async () => {
  const { open, server } = await apiServer((_, response) => response.end('{"gitVersion":"v1.34.0"}'));
  await expect(open()).rejects.toMatchObject({ remedy: expect.stringContaining("--kube-image") });
  const sandbox = await open("worker");
  expect(sandbox.name).toBe("Kubernetes v1.34.0");
  const limits = { memory_mb: 128, cpus: 1, processes: 128, open_files: 1024, scratch_mb: 1 };
  await expect(sandbox.start({ image: "", network: "host", limits }, [])).rejects.toThrow(
    "cannot use the host network",
  );
  await sandbox.close();
  server.prependListener("connection", (socket) => socket.destroy());
  await expect(open("worker")).rejects.toThrow("Cannot use the cluster at http://127.0.0.1");
});

test("no request comes before Retry-After has passed, and lasting throttling has its name", async () => {
  let [refusals, notBefore, early] = [1, 0, 0];
  const { cluster } = await apiServer((_, response) => {
    if (Date.now() < notBefore) early++;
    if (refusals-- <= 0) return response.end('{"metadata":{"name":"a"}}');
    const seconds = refusals === 0 && notBefore === 0 ? 2 : 0.1;
    notBefore = Date.now() + seconds * 1000 - 10;
    return response.writeHead(429, { "retry-after": seconds }).end('{"message":"Too many requests"}');
  });
  expect(await cluster.pod("a")).toMatchObject({ metadata: { name: "a" } });
  refusals = Infinity;
  for (const request of [() => cluster.pod("a"), () => attach(cluster, "a")]) {
    const error = await request().catch((error) => cluster.explain(error));
    expect(error).toMatchObject({ kind: "throttled", message: expect.stringContaining("Too many requests") });
  }
  expect(early).toBe(0);
});

test("attach takes no more from the server than is read, and loses nothing", async () => {
  const { cluster, server } = await apiServer(() => {});
  const connection = once(new WebSocketServer({ server }), "connection");
  const { stdout, complete } = await attach(cluster, "a");
  const [socket] = (await connection) as [WebSocket];
  const [count, bytes] = [1024, 2 ** 16];
  for (let sent = 0; sent < count; sent++) socket.send(Buffer.alloc(1 + bytes, 1));
  socket.send(Buffer.from('\x03{"status":"Success"}'));
  socket.close();
  await sleep(500);
  expect([stdout.readableLength > 0, stdout.readableLength < 2 ** 20, complete()]).toEqual([true, true, false]);
  let read = 0;
  for await (const chunk of stdout) read += chunk.length;
  expect([read, complete()]).toEqual([count * bytes, true]);
});

test("a lead that slept through its lease takes a new one", async () => {
  let taken = 0;
  const { cluster } = await apiServer(({ method }, response) => {
    if (method !== "POST") return response.writeHead(404).end("{}");
    return response.writeHead(201).end(JSON.stringify({ metadata: { name: `job-${++taken}`, uid: "uid" } }));
  });
  const lease = new Lease(cluster, "test");
  onTestFinished(() => lease.release());
  const owner = async () => (await lease.metadata({ containers: [] })).ownerReferences?.[0]?.name;
  expect(await Promise.all([owner(), owner()])).toEqual(["job-1", "job-1"]);
  vi.setSystemTime(Date.now() + 120_000);
  onTestFinished(() => void vi.useRealTimers());
  expect(await owner()).toBe("job-2");
});

test("a credential plugin beside the kubeconfig runs once for many requests, and again when its token is refused", async () => {
  let valid = "Bearer token-1";
  const apiVersion = "client.authentication.k8s.io/v1";
  const { cluster, env } = await apiServer(
    ({ headers }, response) => response.writeHead(headers.authorization === valid ? 200 : 401).end("{}"),
    { apiVersion, command: "./login", env: [{ name: "PREFIX", value: "token" }] },
  );
  const plugin = join(dirname(env.KUBECONFIG), "login");
  const script = `#!/bin/sh
    echo "$KUBERNETES_EXEC_INFO" >> "$0.log"; runs=0; while read -r _; do runs=$((runs + 1)); done < "$0.log"
    echo '{"status":{"token":"'$PREFIX-$runs'"}}'`;
  writeFileSync(plugin, script, { mode: 0o755 });
  await Promise.all([cluster.pod("a"), cluster.pod("b")]);
  await cluster.pod("c");
  expect(JSON.parse(readFileSync(`${plugin}.log`, "utf8"))).toMatchObject({ apiVersion, spec: { interactive: false } });
  valid = "Bearer token-2";
  expect(await cluster.pod("d")).toBeDefined();
});

test.each([
  [{ command: "absent-plugin", installHint: "Get it." }, "absent-plugin is not installed", "Get it."],
  [{ command: "/bin/sh", args: ["-c", "echo session expired >&2; read -r _"] }, "failed: session expired", "Log in"],
  [{ command: "/bin/echo", args: ["hunter2"] }, "/bin/echo printed no ExecCredential.", "Log in"],
])("the credential plugin %j has its failure named", async (exec, message, remedy) => {
  const { open } = await apiServer((_, response) => response.end("{}"), exec);
  await expect(open("worker")).rejects.toMatchObject({
    message: expect.stringContaining(message),
    remedy: expect.stringContaining(remedy),
  });
});
