import { chmodSync, chownSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { remove } from "../../../src/backend/engine/client.js";
import { makeStagingFolder } from "../../../src/host/staging.js";
import type { TestEngine } from "../../rig/engines.js";
import { ROOTLESS_UID } from "../../rig/launch.js";
import { clientOf, file, listen, NOTHING, open, scratch, talkTo } from "./harness.js";

const engines = inject("engines");

async function expectDelivery(engine: TestEngine, env: NodeJS.ProcessEnv, delivery: unknown) {
  const { sandbox, start, startAhead, left } = await open(engine, { env });
  const files = [file("a/b.log", "window"), file("run.sh", "#!/bin/sh\necho ran", true)];
  const [direct, ahead] = await Promise.all([start(files), startAhead()]);
  await ahead.box.fill(files);
  for (const { box, sh } of [direct, ahead]) {
    expect(box.settings.delivery).toEqual(delivery);
    expect(await sh("ls -A; ./run.sh; cat a/b.log")).toBe("a\nrun.sh\nran\nwindow");
    expect(await sh("grep ' /slice ' /proc/mounts")).toMatch(/ ro[, ]/);
  }
  expect(await left()).toMatchObject({ containers: 2 });
  await sandbox.close();
  expect(await left()).toEqual(NOTHING);
  return sandbox;
}

/** A home that the engine sees. */
function sharedHome(engine: TestEngine) {
  const parent = scratch();
  const home = join(parent, "a,b c");
  mkdirSync(join(home, "porthole/staging"), { recursive: true });
  chmodSync(parent, 0o755);
  // A rootless engine runs as the lead's user, and so owns the staging folder.
  if (engine.kind === "podman-rootless") chownSync(join(home, "porthole/staging"), ROOTLESS_UID, ROOTLESS_UID);
  return home;
}

/** The engine as it would be on another machine. */
async function proxyTo(engine: TestEngine) {
  const { address } = await clientOf(engine);
  const sockets: Socket[] = [];
  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ path: address.url.replace("unix://", ""), allowHalfOpen: true });
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  const env = { DOCKER_HOST: `tcp://127.0.0.1:${await listen(server)}` };
  const cut = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { env, cut };
}

test.each(engines)("$kind delivers under a home with a colon and a comma in its name", async (engine) => {
  await expectDelivery(engine, { XDG_CACHE_HOME: join(scratch(), "a:b,c") }, expect.stringMatching(/bind|volume/));
});

describe.each(engines.filter(({ hidden }) => hidden))("$kind", (engine) => {
  test("mounts the staged folder where the engine sees it", async () => {
    await expectDelivery(engine, { XDG_CACHE_HOME: sharedHome(engine) }, "bind");
  });

  test("falls back on a volume where it does not", async () => {
    await expectDelivery(engine, { XDG_CACHE_HOME: scratch(engine.hidden) }, "volume");
  });

  test("uses a volume for a remote engine", async () => {
    const sandbox = await expectDelivery(engine, (await proxyTo(engine)).env, "volume");
    expect(sandbox.sharesHostNetwork).toBe(false);
  });

  test("lends a box a folder that fills later, and leaves it in place", async () => {
    for (const env of [{}, (await proxyTo(engine)).env]) {
      const { sandbox, options, spec, left } = await open(engine, {
        env: { ...env, XDG_CACHE_HOME: sharedHome(engine) },
      });
      const folder = makeStagingFolder(options.env);
      const { box, sh } = talkTo(await sandbox.startOnFolder(await spec(), folder));
      writeFileSync(join(folder, "late"), "");
      expect([box.mountsFolder, await sh("ls -A /slice")]).toEqual("DOCKER_HOST" in env ? [false, ""] : [true, "late"]);
      await sandbox.close();
      expect([await left(), readdirSync(folder)]).toEqual([{ ...NOTHING, folders: 1 }, ["late"]]);
    }
  });

  test("a lost connection ends the streams, and is named", async () => {
    const { env, cut } = await proxyTo(engine);
    const { start } = await open(engine, { env });
    const { box, js } = await start();
    expect(await js("return 1")).toBe(1);
    cut();
    expect(await js("return 1")).toBeUndefined();
    expect(await box.exit()).toEqual({ cause: "connection-lost", code: null });
    await expect(start()).rejects.toMatchObject({ code: "engine" });
    await box.destroy();

    const { docker } = await clientOf(engine);
    const { Mounts } = await docker.getContainer(box.id).inspect();
    await remove(docker.getContainer(box.id));
    await docker.getVolume(String(Mounts[0]?.Name)).remove();
  });
});
