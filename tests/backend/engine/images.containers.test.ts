import { copyFileSync, createReadStream, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, inject, test } from "vitest";
import { build } from "../../../src/backend/engine/build.js";
import { buildImage } from "../../../src/backend/engine/index.js";
import { workerImageTag } from "../../../src/backend/engine/recipe.js";
import { assemble } from "../../../src/backend/engine/rootfs.js";
import { ownProgram } from "../../../src/contract/runtime.js";
import { findProgram } from "../../../src/host/programs.js";
import type { TestEngine } from "../../rig/engines.js";
import { BUSYBOX, clientOf, limits, listen, NOTHING, open, optionsFor, scratch } from "./harness.js";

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

describe.each(rigged.slice(0, 1))("$kind", (engine) => {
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
});

describe.each(rigged)("$kind", (engine) => {
  test("an image's settings and programs do not reach the worker", async () => {
    const folder = scratch();
    copyFileSync(BUSYBOX, join(folder, "sh"));
    writeFileSync(join(folder, "preload"), "/absent.so");
    const environment = { LD_PRELOAD: "/absent.so", NODE_OPTIONS: "--require /absent.js", "a.b": "c=d e" };
    const lines = [
      "FROM scratch",
      "COPY sh /bin/sh",
      "COPY preload /etc/ld.so.preload",
      "USER 0",
      "VOLUME /data /tmp /slice",
      'ENTRYPOINT ["false"]',
      ...Object.entries(environment).map(([name, value]) => `ENV ${name}="${value}"`),
    ];
    const name = await usersImage(engine, "own", lines.join("\n"), folder);
    const { spec, sandbox, left } = await open(engine);
    const box = await sandbox.start(await spec(name), []);
    const script = 'id -un; echo "[$LD_PRELOAD$NODE_OPTIONS]"; touch /data/x; cat /porthole/environment.json >&2';
    box.stdin.end(`${JSON.stringify(`return sh(${JSON.stringify(script)})`)}\n`);
    const [stdout, stderr] = await Promise.all([text(box.stdout), text(box.stderr)]);
    const [user, variables, refusal, withheld] = JSON.parse(stdout).split("\n");
    expect([user, variables, refusal, stderr]).toEqual(["worker", "[]", expect.stringMatching(/Read-only/), ""]);
    expect(JSON.parse(withheld)).toMatchObject(environment);
    expect(box.gaps.filter(({ guard }) => !["memory", "cpu", "processes"].includes(guard))).toEqual([]);
    await sandbox.close();
    expect(await left()).toEqual(NOTHING);
  });
});

describe.each(rigged.filter(({ kind }) => kind !== "podman-rootless"))("$kind", (engine) => {
  test("an image with no program at all serves, and its ONBUILD steps are not run", async () => {
    const lines = ["FROM scratch", "COPY Containerfile /kept", 'ONBUILD RUN ["/absent"]'];
    const { spec, start } = await open(engine);
    const { js } = await start([], await spec(await usersImage(engine, "bare", lines.join("\n"))));
    const [program, ...args] = [...ownProgram("sh"), "-c", "read -r line < /kept; echo $line"];
    const call = `execFileSync(${JSON.stringify(program)}, ${JSON.stringify(args)})`;
    expect(await js(`return String(process.mainModule.require("child_process").${call})`)).toBe("FROM scratch\n");
  });
});

describe.each(rigged.slice(0, 1))("$kind", (engine) => {
  test("the toolchain runs npm and Python projects", async () => {
    const { spec, start } = await open(engine);
    const roomy = { ...limits, memory_mb: 512, workspace_mb: 128 };
    const { sh } = await start([], { ...(await spec("toolchain")), limits: roomy });
    const python = (code: string) => `python3 -c 'import locale, sqlite3, ssl, zlib, zoneinfo; print(${code})'`;
    const commit = "git -c user.name=a -c user.email=a@a commit -q --allow-empty -m first";
    const manifest = JSON.stringify({ scripts: { test: "echo ran" } });
    const expected = {
      [python('ssl.create_default_context().cert_store_stats()["x509"] > 50')]: "True",
      [python('locale.setlocale(locale.LC_ALL, ""), zoneinfo.ZoneInfo("Asia/Tokyo")')]: "C.UTF-8 Asia/Tokyo",
      "python3 -m venv env && env/bin/pip --version | cut -d ' ' -f 1": "pip",
      [`git init -q -b main && ${commit} && git clone -q . copy && git -C copy log --format=%s`]: "first",
      [`echo '${manifest}' > package.json && npm test --silent && npx -c 'echo too'`]: "ran\ntoo",
      "printf '#include <string>\\n#include <netdb.h>\\n#include <netpacket/packet.h>\\n#include <Python.h>\\n#include <node_api.h>\\nint main(){puts(std::to_string(sqrt(49)).c_str());}' > a.cc && g++ a.cc -I$(echo /usr/include/python3.*) -I/usr/local/include/node && ./a.out":
        "7.000000",
      "git submodule status && echo none": "none",
      "bash -c 'echo ~worker'": "/home/worker",
      [`${ownProgram("strace").join(" ")} -qq -e trace=mkdir,mkdirat mkdir made 2>&1 | grep -c made`]: "1",
    };
    for (const [script, output] of Object.entries(expected)) {
      expect([script, await sh(`cd /workspace && ${script}`)]).toEqual([script, output]);
    }
  });

  test("a machine with few programs gives a base of those, and one that lacks a needed one is told", async () => {
    const [folder, bin] = [scratch(), scratch()];
    const add = (name: string) => symlinkSync(String(findProgram(name, "/usr/bin:/bin")), join(bin, name));
    ["sh", "env", "perl", "setpriv", "sed", "tar"].forEach(add);
    await expect(assemble(join(folder, "first"), bin)).rejects.toThrow("prlimit is not installed");
    add("prlimit");
    await assemble(join(folder, "second"), bin);
    expect(readdirSync(join(folder, "second/bin"))).toEqual(["env", "perl", "prlimit", "sed", "setpriv", "sh", "tar"]);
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
