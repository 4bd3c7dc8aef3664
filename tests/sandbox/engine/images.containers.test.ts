import { createReadStream, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { findProgram } from "../../../src/host/programs.js";
import { build } from "../../../src/sandbox/engine/build.js";
import { buildImage, workerImageTag } from "../../../src/sandbox/engine/index.js";
import { shipped } from "../../../src/sandbox/engine/recipe.js";
import { assemble } from "../../../src/sandbox/engine/rootfs.js";
import type { TestEngine } from "../../rig/engines.js";
import { clientOf, listen, NOTHING, open, optionsFor, scratch } from "./harness.js";

const engines = inject("engines").filter(({ runtime }) => !runtime);
const rigged = engines.filter(({ hidden }) => hidden);

async function usersImage(engine: TestEngine, name: string, containerfile: string | Buffer, folder = scratch()) {
  const tag = `localhost/porthole-test-${name}:1`;
  writeFileSync(join(folder, "Containerfile"), containerfile);
  await build(await clientOf(engine), { folder, containerfile: "Containerfile", tag }, new AbortController().signal);
  return tag;
}

describe.each(engines)("$kind", (engine) => {
  test("an image that exists is used as it is", async () => {
    const built = await buildImage(optionsFor(engine));
    expect(built.tag).toBe(workerImageTag(undefined, optionsFor(engine)));
    const progress: string[] = [];
    const { sandbox } = await open(engine, { onProgress: (message) => progress.push(message) });
    expect([await sandbox.image(), progress]).toEqual([built.id, []]);
  });

  test("an image that is absent or misnamed is a clear error", async () => {
    const { sandbox } = await open(engine, { offline: true });
    await expect(sandbox.image("localhost/absent:1")).rejects.toThrow(/not on this engine.*offline/);
    await expect(sandbox.image("../../info?")).rejects.toThrow(/no valid name/);
  });
});

describe.each(rigged)("$kind", (engine) => {
  test("a base that cannot be pulled is assembled, by two runs at once", async () => {
    let asked = 0;
    const registry = createServer((_, response) => response.writeHead(404).end()).on("connection", () => asked++);
    const baseImage = `127.0.0.1:${await listen(registry)}/node:22`;
    const runs = await Promise.all([1, 2].map(() => open(engine, { offline: false, baseImage })));
    const boxes = await Promise.all(runs.map(({ start }) => start()));
    for (const { js } of boxes) expect(await js("return process.version")).toBe(process.version);
    expect(asked).toBeGreaterThan(0);

    asked = 0;
    await (await open(engine, { offline: false, baseImage })).sandbox.image();
    expect(asked).toBe(0);
  });

  test("the user's own image weakens nothing", async () => {
    const { tag } = await buildImage(optionsFor(engine));
    const lines = [
      `FROM ${tag}`,
      "USER 0",
      "RUN mkdir -m 777 /data",
      "VOLUME /data /tmp /slice",
      'ENTRYPOINT ["false"]',
    ];
    const name = await usersImage(engine, "own", [...lines, "ENV MINE=1 NODE_OPTIONS=--no-warnings"].join("\n"));
    const { spec, start, sandbox, left } = await open(engine);
    const { box, sh } = await start([], await spec(name));
    expect(await sh('id -u; echo "$MINE [$NODE_OPTIONS]"; touch /data/x')).toMatch(/^65532\n1 \[\]\n.*Read-only/);
    expect(box.gaps.filter(({ guard }) => !["memory", "cpu", "processes"].includes(guard))).toEqual([]);
    await sandbox.close();
    expect(await left()).toEqual(NOTHING);
  });

  test("an image without Node is a clear error", async () => {
    const name = await usersImage(engine, "bare", "FROM scratch\nCOPY Containerfile /");
    const { sandbox } = await open(engine);
    await expect(sandbox.image(name)).rejects.toMatchObject({
      code: "image",
      remedy: expect.stringMatching(/Node 20/),
    });
  });
});

describe.each(rigged.slice(0, 1))("$kind", (engine) => {
  test("the toolchain has Python and git", async () => {
    const { spec, start } = await open(engine);
    const { sh } = await start([], await spec("toolchain"));
    expect(await sh(`python3 -c 'import hashlib, json, sqlite3, zlib; print(json.dumps([1]))'`)).toBe("[1]");
    const commit = "git -c user.name=a -c user.email=a@a commit -q --allow-empty -m first";
    expect(await sh(`mkdir /tmp/repo && cd /tmp/repo && git init -q -b main && ${commit} && git log --format=%s`)).toBe(
      "first",
    );
  });

  test("without busybox, the base has this machine's own tools", async () => {
    const [folder, bin] = [scratch(), join(scratch(), "bin")];
    mkdirSync(bin);
    for (const name of ["sh", "sed", "ls"]) symlinkSync(String(findProgram(name, "/usr/bin:/bin")), join(bin, name));
    await assemble(join(folder, "rootfs"), bin, false);
    const name = await usersImage(engine, "plain", shipped("images/Containerfile.offline"), folder);
    const { spec, start } = await open(engine);
    const { sh } = await start([], await spec(name));
    expect(await sh("ls /bin | sed s/^/+/")).toBe("+ls\n+sed\n+sh");
  });

  test("the image is saved under another name, and loads again", async () => {
    const [folder, tag] = [scratch(), "localhost:5000/team/worker:1"];
    const output = join(folder, "worker.tar");
    const { id } = await buildImage({ ...optionsFor(engine), tag, output });
    const { docker } = await clientOf(engine);
    await docker.getImage(tag).remove();
    await (await docker.loadImage(createReadStream(output))).toArray();
    expect((await docker.getImage(tag).inspect()).Id).toBe(id);

    await expect(buildImage({ ...optionsFor(engine), tag: "Not A Name" })).rejects.toMatchObject({ code: "usage" });
    const astray = buildImage({ ...optionsFor(engine), output: join(folder, "absent/worker.tar") });
    await expect(astray).rejects.toMatchObject({ code: "storage" });
    expect(readdirSync(folder)).toEqual(["worker.tar"]);
  });
});
