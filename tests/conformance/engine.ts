import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../src/backend/engine/build.js";
import type { Engine } from "../../src/backend/engine/client.js";
import { sharesHostNetwork } from "../../src/backend/engine/traits.js";
import { ownerId } from "../../src/host/owner.js";
import { stagingRoot } from "../../src/host/staging.js";
import { BUSYBOX, clientOf } from "../backend/engine/harness.js";
import type { TestEngine } from "../rig/engines.js";
import type { Backend } from "./backend.js";

export async function engineBackend(engine: TestEngine): Promise<Backend> {
  const client = await clientOf(engine);
  const { docker, info } = client;
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...engine.env };
  return {
    options: () => ({ env, runtime: engine.runtime, offline: process.platform === "linux" }),
    unenforced: info.Rootless && info.CgroupVersion === "1" ? ["memory", "cpu", "processes"] : [],
    hostNetwork: engine.hidden ? engine.kind !== "gvisor" : sharesHostNetwork(client, engine.runtime),
    survivesMemoryKill: engine.kind !== "gvisor" && !(info.Rootless && info.CgroupVersion === "1"),
    toolchain: "toolchain",
    async leftBehind(runId) {
      const filters = { label: [`porthole.run=${runId}`] };
      const containers = await docker.listContainers({ all: true, filters });
      const volumes = (await docker.listVolumes({ filters })).Volumes ?? [];
      return [...containers.map(({ Id }) => Id), ...volumes.map(({ Name }) => Name), ...stagedBy(ownerId(), env)];
    },
    ownImage: process.env.CI || existsSync(BUSYBOX) ? () => busyboxImage(client) : undefined,
  };
}

async function busyboxImage(engine: Engine): Promise<string> {
  const [folder, tag] = [mkdtempSync(join(tmpdir(), "porthole-test-")), "localhost/porthole-test-conformance:1"];
  copyFileSync(BUSYBOX, join(folder, "busybox"));
  writeFileSync(
    join(folder, "Containerfile"),
    "FROM scratch\nCOPY busybox /bin/sh\nENV OWN_IMAGE=yes NODE_OPTIONS=--absent",
  );
  const built = build(engine, { folder, containerfile: "Containerfile", tag }, new AbortController().signal);
  await built.finally(() => rmSync(folder, { recursive: true }));
  return tag;
}

/** The staging folders whose names hold `owner`. */
export function stagedBy(owner: string, env: NodeJS.ProcessEnv): string[] {
  const root = stagingRoot(env);
  const names = existsSync(root) ? readdirSync(root) : [];
  return names.filter((name) => name.includes(owner)).map((name) => join(root, name));
}
