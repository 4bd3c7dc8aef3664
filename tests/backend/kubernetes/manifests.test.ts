import { expect, test } from "vitest";
import { referenceFor } from "../../../src/backend/kubernetes/images.js";
import { additions, podSpec } from "../../../src/backend/kubernetes/manifests.js";
import { attainableLimit } from "../../../src/backend/kubernetes/process-limit.js";

test.each([
  ["r.example/w:1", undefined, "r.example/w:1"],
  ["r.example/w:1", "toolchain", "r.example/w:1-toolchain"],
  ["r.example:5000/w", "node:22-slim", "r.example:5000/w:latest-node-22-slim"],
  ["r.example/w:1@sha256:ab", "acme/tools", "r.example/w:1-acme-tools"],
])("beside %s, the image %s is %s", (defaultImage, name, reference) => {
  expect(referenceFor(defaultImage, name)).toBe(reference);
});

test("long image names make tags that are valid, and still differ", () => {
  const [a, b] = ["a", "b"].map((end) => referenceFor("w:1", "x".repeat(200) + end));
  expect(a).toMatch(/^w:[\w.-]{1,128}$/);
  expect(a).not.toBe(b);
});

test("a volume or a container that a webhook adds is a gap", () => {
  const limits = { memory_mb: 128, cpus: 1, scratch_mb: 1, open_files: 64, workspace_mb: 100 };
  const spec = podSpec("a", { image: "w", role: "worker", args: [], limits, files: [] }, {});
  expect(additions({ spec })).toEqual([]);
  spec.containers[0]?.volumeMounts?.push({ name: "token", mountPath: "/var/run/cloud" });
  spec.containers.unshift({ name: "proxy" });
  expect(additions({ spec })).toEqual([
    { guard: "filesystem", cause: "the cluster mounted /var/run/cloud" },
    { guard: "network", cause: "the cluster added the container proxy" },
  ]);
});

test("a Pod goes to nodes of its image's architecture", () => {
  const limits = { memory_mb: 128, cpus: 1, scratch_mb: 1, open_files: 64 };
  const spec = podSpec("a", { image: "w", architecture: "arm64", role: "worker", args: [], limits, files: [] }, {});
  expect(spec.nodeSelector).toEqual({ "kubernetes.io/os": "linux", "kubernetes.io/arch": "arm64" });
  expect(spec.tolerations).toEqual([{ key: "kubernetes.io/arch", value: "arm64" }]);
});

test("GKE is held to the lowest limit on processes that it can be given, and any other cluster to the budget's", () => {
  const gke = "Kubernetes v1.34.1-gke.2037000";
  expect([attainableLimit(128, gke), attainableLimit(2048, gke), attainableLimit(128, "v1.34.1-eks-1")]).toEqual([
    1024, 2048, 128,
  ]);
});
