import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Box } from "../../src/backend/backend.js";
import { setEnforcing } from "../rig/cluster.js";
import { PAUSE_IMAGE, REGISTRY_PORT, WORKER_IMAGE } from "../rig/cluster-files.js";
import { forward } from "../rig/cluster-forward.js";
import { cluster, kubectl, leadEnv, limitPods, sandboxFor, specFor } from "./harness.js";

const REGISTRY = `127.0.0.1:${REGISTRY_PORT}`;

const UNPLACED = "--field-selector=spec.nodeName= --selector=porthole.role=worker";

async function endOf(box: Box) {
  await Promise.all([text(box.stdout), text(box.stderr)]);
  return box.exit();
}

test("an exit, an eviction, a deletion and a dropped attach are told apart", async () => {
  const link = await forward({ host: "127.0.0.1", port: 0 }, { host: "127.0.0.1", port: cluster.port });
  onTestFinished(link.close);
  const sandbox = await sandboxFor({ env: leadEnv(link.port) });
  const spec = specFor(await sandbox.image());
  const start = () => sandbox.start(spec, []);
  const [ended, evicted, deleted, dropped] = await Promise.all([start(), start(), start(), start()]);
  expect(ended.gaps).toEqual([]);

  ended.stdin.end();
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: evicted.id } };
  await kubectl(`create --raw=/api/v1/namespaces/porthole/pods/${evicted.id}/eviction --filename=-`, eviction);
  await kubectl(`delete pod ${deleted.id} --wait=false`);
  expect(await Promise.all([ended, evicted, deleted].map(endOf))).toEqual([
    { cause: "exited", code: 75 },
    { cause: "evicted", code: null },
    { cause: "evicted", code: null },
  ]);

  link.cut();
  expect(await endOf(dropped)).toEqual({ cause: "connection-lost", code: null });
  // The worker does not outlive its connection.
  await kubectl(`wait pod/${dropped.id} --for=jsonpath={.status.phase}=Failed`);
});

test("a Pod that no node or quota has room for is named so, as is one that is deleted while it waits", async () => {
  const sandbox = await sandboxFor({ patienceMs: 8000 });
  const image = await sandbox.image();
  await expect(sandbox.start(specFor(image, { memory_mb: 2 ** 24 }), [])).rejects.toMatchObject({
    kind: "unschedulable",
    message: expect.stringContaining("Insufficient memory"),
  });
  const pending = sandbox.start(specFor(image, { memory_mb: 2 ** 24 }), []).catch((error) => error);
  await expect.poll(() => kubectl(`delete pods ${UNPLACED} --output=name`), { timeout: 30_000 }).not.toBe("");
  expect(await pending).toMatchObject({ kind: "evicted" });

  await limitPods(0);
  const files = [{ name: "a", bytes: Buffer.from("a"), executable: false }];
  await expect(sandbox.start(specFor(image), files)).rejects.toMatchObject({ kind: "quota-full" });
  await expect(sandbox.image()).rejects.toMatchObject({
    code: "engine",
    message: expect.stringContaining("quota-full"),
  });
  expect(await kubectl("get pods,secrets --selector=porthole.role=worker --output=name")).toBe("");
});

test("each Pod proves its own seal: one that is shut in late gets work, and one that never is has a gap", async () => {
  const sandbox = await sandboxFor();
  const spec = specFor(await sandbox.image());
  const first = await sandbox.start(spec, []);
  expect(first.gaps).toEqual([]);
  await first.destroy();

  await setEnforcing(cluster, false);
  onTestFinished(() => setEnforcing(cluster, true));
  const started = vi.fn((box: Box) => box);
  const late = sandbox.start(spec, []).then(started);
  const running = "get pods --selector=porthole.role=worker --field-selector=status.phase=Running --output=name";
  await expect.poll(() => kubectl(running), { timeout: 60_000 }).not.toBe("");
  await sleep(5000);
  expect(started).not.toHaveBeenCalled();
  await setEnforcing(cluster, true);
  expect((await late).gaps).toEqual([]);

  // The listener is made anew when it has gone.
  await kubectl("delete pods --selector=porthole.role=canary");
  await setEnforcing(cluster, false);
  expect((await sandbox.start(spec, [])).gaps).toEqual([
    { guard: "network", cause: expect.stringContaining("reached") },
  ]);
});

test("a pulled image is pinned by its digest, and a looser process limit than was asked for is a gap", async () => {
  const sandbox = await sandboxFor({ offline: false, kubernetes: { image: `${REGISTRY}/worker:1` } });
  const id = await sandbox.image();
  const box = await sandbox.start(specFor(id, { processes: 64 }), []);
  expect(id).toMatch(/^sha256:[0-9a-f]{64}$/);
  expect(box.settings).toMatchObject({ image: `${REGISTRY}/worker@${id}`, image_digest: `${REGISTRY}/worker@${id}` });
  expect(box.gaps).toEqual([{ guard: "processes", cause: "the kubelet has no podPidsLimit of 64 or less" }]);
});

test.each([
  [
    "is not in its registry",
    { offline: false, kubernetes: { image: `${REGISTRY}/absent:1` } },
    /cannot pull.*not found/,
  ],
  ["is not on the node of an offline run", { kubernetes: { image: `${REGISTRY}/worker:2` } }, /cannot pull.*NeverPull/],
  ["is not a worker image", { kubernetes: { image: PAUSE_IMAGE } }, /holds no worker/],
  ["is of another version", { bundle: "package.json" }, /the worker of another version/],
])("an image that %s stops the run, with the command that mends it", async (_, changes, message) => {
  await expect((await sandboxFor(changes)).image()).rejects.toMatchObject({
    code: "image",
    message: expect.stringMatching(message),
    remedy: expect.stringContaining("porthole image build --tag"),
  });
});

test.each([
  ["a namespace without rights", { kubernetes: { image: WORKER_IMAGE, namespace: "default" } }, "bind its Role"],
  ["an unknown RuntimeClass", { runtime: "absent" }, "kubectl get runtimeclass"],
])("%s stops the run, with a remedy", async (_, changes, remedy) => {
  await expect((await sandboxFor(changes)).image()).rejects.toMatchObject({ remedy: expect.stringContaining(remedy) });
});

test("the namespace admits only restricted Pods, and the lead's account cannot read a window back", async () => {
  await expect(kubectl(`run plain --image=${PAUSE_IMAGE} --dry-run=server`)).rejects.toThrow('PodSecurity "restricted');
  const can = (what: string) => kubectl(`auth can-i ${what} --as=system:serviceaccount:porthole:porthole-lead`);
  await expect(can("create secrets")).resolves.toBe("yes\n");
  await expect(can("get secrets")).rejects.toMatchObject({ stdout: "no\n" });
});
