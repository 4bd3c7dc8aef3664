import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { StartError } from "../../../src/backend/backend.js";
import { attach, create, remove } from "../../../src/backend/engine/client.js";
import { demux } from "../../../src/backend/engine/demux.js";
import { EngineBackend } from "../../../src/backend/engine/engine-backend.js";
import { openEngine } from "../../../src/backend/engine/index.js";
import { clientOf, file, limits, listen, NOTHING, open, optionsFor, talkTo } from "./harness.js";

const engines = inject("engines");

describe.each(engines)("$kind", (engine) => {
  test("a box reads its window, and writes only to its scratch folder", async () => {
    const { start, left } = await open(engine);
    const { box, sh } = await start([file("a/b.log", "one"), file("run.sh", "#!/bin/sh\necho ran", true)]);
    expect(await sh("id -u; pwd; cat a/b.log; echo; ./run.sh")).toBe("65532\n/slice\none\nran");
    const places = "/ /slice /slice/a /etc /dev /run /var/tmp /porthole /tmp";
    expect(await sh(`for d in ${places}; do touch $d/x 2>/dev/null && echo $d; done`)).toBe("/tmp");
    expect(await sh("cp run.sh /tmp/ && /tmp/run.sh")).toBe("ran");
    const fill = (folder: string, kb: number) => sh(`dd if=/dev/zero of=${folder}/big bs=1024 count=${kb}`);
    expect(await fill("/tmp", 1024)).not.toMatch(/No space/);
    expect(await fill("/tmp", 1024 * (limits.scratch_mb + 1))).toMatch(/No space/);
    expect(await fill("/dev/shm", 1024)).toMatch(/No space/);
    expect(await sh("env")).not.toMatch(/proxy|canary|DOCKER_HOST/i);
    expect(await sh("grep CapBnd /proc/self/status")).toMatch(/\s0+$/);
    expect(await left()).toMatchObject({ containers: 1, folders: 1 });
    await Promise.all([box.destroy(), box.destroy()]);
    expect(await left()).toEqual(NOTHING);
  });

  test("a workspace and a home are the worker's own, of the sizes asked for, and the ulimits hold", async () => {
    const { start } = await open(engine);
    const { box, sh } = await start([], { limits: { ...limits, workspace_mb: 16, open_files: 4096 } });
    const fits = (folder: string, mb: number) =>
      `head -c ${mb}m /dev/zero > ${folder}/big 2>/dev/null; echo $?; rm ${folder}/big`;
    const sizes = [
      fits("/workspace", 15),
      fits("/workspace", 17),
      fits("~worker", 7),
      fits("~worker", 9),
      fits("/dev/shm", 7),
      fits("/dev/shm", 9),
    ];
    expect(await sh(sizes.join("; "))).toBe("0\n1\n0\n1\n0\n1");
    expect(await sh("stat -c '%u %a' /workspace /home/worker")).toBe("65532 755\n65532 755");
    expect(await sh("cp /bin/echo /workspace && /workspace/echo ran; ulimit -Hn; ulimit -Hc")).toBe("ran\n4096\n0");
    expect(box.gaps.map(({ guard }) => guard)).not.toContain("filesystem");
  });

  test("running out of memory is named as such, unless a gap says that there is no limit", async () => {
    const { box, js } = await (await open(engine)).start();
    const answer = await js("return Array.from({ length: 40 }, () => Buffer.alloc(1e7, 1)).length");
    if (box.gaps.some(({ guard }) => guard === "memory")) {
      expect([engine.kind, answer]).toEqual([engine.hidden ? "podman-rootless" : engine.kind, 40]);
    } else {
      expect(answer).toBeUndefined();
      expect(await box.exit()).toMatchObject({ cause: "out-of-memory" });
    }
  });

  test("an exit and a kill are not taken for lack of memory", async () => {
    const { start } = await open(engine);
    const [quitter, victim] = await Promise.all([start(), start()]);
    expect(await quitter.js("process.exit(7)")).toBeUndefined();
    expect(await quitter.box.exit()).toEqual({ cause: "exited", code: 7 });
    expect(await victim.js("return 1")).toBe(1);
    await (await clientOf(engine)).docker.getContainer(victim.box.id).kill();
    expect(await victim.js("return 1")).toBeUndefined();
    expect(await victim.box.exit()).toEqual({ cause: "exited", code: 137 });
  });

  test("a box that was started ahead sees only the files that come later", async () => {
    const { box, sh } = await (await open(engine)).startAhead();
    expect(await sh("ls -A")).toBe("");
    await box.fill([file("late/a.log", "late")]);
    expect(await sh("ls -A; cat late/a.log")).toBe("late\nlate");
  });

  test("only the host's network leads to this machine's loopback", async () => {
    const { sandbox, start } = await open(engine);
    const port = await listen(createServer((socket) => socket.end("canary")));
    const probe = `node -e 'net.connect(${port}, "127.0.0.1").on("error", () => console.log("no")).pipe(process.stdout)'`;
    expect(await (await start()).sh(probe)).toBe("no");
    if (engine.hidden) expect(sandbox.sharesHostNetwork).toBe(engine.kind !== "gvisor");
    if (sandbox.sharesHostNetwork) expect(await (await start([], { network: "host" })).sh(probe)).toBe("canary");
  });

  test("closing removes boxes that run and boxes that are still starting", async () => {
    const { sandbox, spec, start, left } = await open(engine);
    await start();
    const wanted = await spec();
    const starting = Promise.allSettled([sandbox.start(wanted, [file("a", "a")]), sandbox.start(wanted, [])]);
    await sandbox.close();
    expect(await left()).toEqual(NOTHING);
    expect((await starting).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  });

  test("a start that fails says why, and leaves nothing", async () => {
    const { start, left } = await open(engine);
    await expect(start([file("../escape", "")])).rejects.toMatchObject({ code: "input" });
    await expect(start([], { image: `sha256:${"0".repeat(64)}` })).rejects.toMatchObject({ code: "image" });
    await expect(start([], { limits: { ...limits, scratch_mb: Number.NaN } })).rejects.toBeInstanceOf(StartError);
    expect(await left()).toEqual(NOTHING);
  });

  test("a CPU limit that the engine refuses becomes a gap", async () => {
    const { start } = await open(engine);
    // The kernel takes no quota under a millisecond.
    const { box, js } = await start([], { limits: { ...limits, cpus: 0.0001 } });
    expect(await js("return 1")).toBe(1);
    expect(box.gaps.map(({ guard }) => guard)).toContain("cpu");
  });

  test("a runtime that the engine lacks is refused", async () => {
    const opening = openEngine(optionsFor(engine, { runtime: "absent" }));
    await expect(opening).rejects.toMatchObject({ code: "engine", message: expect.stringContaining('"absent"') });
  });
});

test.each(engines.filter(({ runtime }) => !runtime))(
  "$kind keeps commands out of the worker's process",
  async (engine) => {
    const probe = "ls /proc/1/fd >/dev/null 2>&1 && echo fds; (: </proc/1/mem) 2>/dev/null && echo memory; true";
    const { spec, start } = await open(engine);
    expect(await (await start()).sh(probe)).toBe("");

    // The control: the same worker, started from the readable node.
    const { docker } = await clientOf(engine);
    const { container } = await create(docker, {
      Image: (await spec()).image,
      Entrypoint: ["node", "/porthole/worker.cjs"],
      OpenStdin: true,
      HostConfig: {
        NetworkMode: "none",
        Ulimits: ["nofile", "nproc"].map((Name) => ({ Name, Soft: 4096, Hard: 4096 })),
      },
    });
    try {
      const socket = await attach(docker, container.id);
      await container.start();
      socket.write(`${JSON.stringify(`return sh(${JSON.stringify(probe)})`)}\n`);
      expect(String(await once(demux(socket).stdout, "data"))).toContain("fds");
      socket.destroy();
    } finally {
      await remove(container);
    }
  },
);

test("where the engine is crun under AppArmor, the container forbids itself new privileges", async () => {
  const [engine] = engines;
  const real = await clientOf(engine);
  const runtime = real.info.DefaultRuntime;
  const info = { ...real.info, SecurityOptions: ["name=apparmor"], Runtimes: { [runtime]: { path: "/usr/bin/crun" } } };
  const sandbox = new EngineBackend({ ...real, info, close: async () => {} }, optionsFor(engine));
  onTestFinished(() => sandbox.close());
  const { box, sh } = talkTo(await sandbox.start({ image: await sandbox.image(), network: "none", limits }, []));

  expect(box.settings.security_options).not.toContain("no-new-privileges");
  expect(await sh("grep NoNewPrivs /proc/self/status")).toBe("NoNewPrivs:\t1");
  expect(box.gaps.map(({ guard }) => guard)).not.toContain("privileges");
});

test.each([
  ["OrbStack", false],
  ["Debian", true],
])("a proxy that the engine on %s puts into every container gets in: %s", async (OperatingSystem, getsIn) => {
  const [engine] = engines;
  const real = await clientOf(engine);
  const injecting = (request, done) =>
    real.docker.modem.dial(
      request.path === "/containers/create"
        ? { ...request, options: { ...request.options, Env: ["HTTP_PROXY=http://127.0.0.1:1"] } }
        : request,
      done,
    );
  const docker = Object.create(real.docker, {
    modem: { value: Object.create(real.docker.modem, { dial: { value: injecting } }) },
  });
  const info = { ...real.info, OperatingSystem };
  const sandbox = new EngineBackend({ ...real, docker, info, close: async () => {} }, optionsFor(engine));
  onTestFinished(() => sandbox.close());
  const { box, js } = talkTo(await sandbox.start({ image: await sandbox.image(), network: "none", limits }, []));

  expect(await js("return 'HTTP_PROXY' in process.env")).toBe(getsIn);
  expect(box.gaps.some(({ guard }) => guard === "environment")).toBe(getsIn);
});
