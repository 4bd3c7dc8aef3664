import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { probe } from "../../src/models/probe.js";
import { ensureEndpoints } from "../../src/setup/endpoints.js";
import { serve, startPrivateOllama } from "../../src/setup/ollama.js";
import { installOllama } from "../../src/setup/ollama-install.js";
import { deadAddress, fakeOllama, listen, machine, OLLAMA_PROGRAM, sha256 } from "./fakes.js";

const answers = async (url: string) => "models" in (await probe({ api: "ollama", url }));

describe("the private Ollama", () => {
  test("starts only once set-up has made its store, and keeps to loopback and its own folders", async () => {
    const { context, cache, install } = machine({ env: { OLLAMA_MODELS: "/elsewhere", OLLAMA_HOST: "0.0.0.0" } });
    install("ollama", OLLAMA_PROGRAM);
    expect(await startPrivateOllama(context.env)).toBeUndefined();

    mkdirSync(join(cache, "ollama/models"), { recursive: true });
    const server = await startPrivateOllama(context.env);
    if (!server) throw new Error("it did not start");
    onTestFinished(server.stop);
    expect(await (await fetch(`${server.url}/env`)).json()).toMatchObject({
      HOME: join(cache, "ollama"),
      OLLAMA_HOST: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
      OLLAMA_MODELS: join(cache, "ollama/models"),
      OLLAMA_NO_CLOUD: "1",
    });
    await server.stop();
    expect(await answers(server.url)).toBe(false);
  });

  test("ends when its parent is killed", async () => {
    const { context, install } = machine();
    const script = `
      const { serve } = await import("./src/setup/ollama.ts");
      console.log((await serve(${JSON.stringify(install("ollama", OLLAMA_PROGRAM))}, ${JSON.stringify(context.env)})).url);`;
    const parent = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script]);
    onTestFinished(() => void parent.kill());
    const url = String(await once(parent.stdout, "data")).trim();
    expect(await answers(url)).toBe(true);
    parent.kill("SIGKILL");
    await expect.poll(() => answers(url), { timeout: 20_000 }).toBe(false);
  }, 60_000);

  test("that cannot start is reported in its own words", async () => {
    const { context, install } = machine();
    const program = install("ollama", "echo 'Error: illegal instruction' >&2; exit 1");
    await expect(serve(program, context.env)).rejects.toThrow("did not start: Error: illegal instruction");
  });
});

describe("endpoints", () => {
  test("that answer are used, and the others are named", async () => {
    const [{ url }, dead, { context, said }] = [await fakeOllama(), await deadAddress(), machine()];
    expect(await ensureEndpoints([dead, url], context)).toEqual({ urls: [url] });
    expect(said).toEqual([`No Ollama answers at ${dead} (connection refused)`]);
  });

  test("a silent OLLAMA_HOST gives way to a private Ollama, and a silent flag does not", async () => {
    const dead = await deadAddress();
    const { context, install } = machine({ env: { OLLAMA_HOST: dead } });
    install("ollama", OLLAMA_PROGRAM);
    await expect(ensureEndpoints([dead], context)).rejects.toMatchObject({ code: "model" });
    const { urls, own } = await ensureEndpoints([], context);
    await own?.stop();
    expect(urls).toEqual([own?.url]);
  });
});

describe("installing Ollama", () => {
  /** A release for this machine, and a machine that can unpack it. */
  async function withRelease(checksumOf = sha256) {
    const [source, target] = [machine(), machine()];
    source.install("ollama", "echo released");
    const mac = process.platform === "darwin";
    const archive = execFileSync("tar", ["-czf", "-", "-C", mac ? source.bin : source.home, mac ? "ollama" : "bin"]);
    const stem = mac ? "ollama-darwin" : `ollama-linux-${process.arch.replace("x64", "amd64")}`;
    const checksums = `${sha256("other")}  ./${stem}-rocm.tgz\n${checksumOf(archive)}  ./${stem}.tgz\n`;
    const files: Record<string, string | Buffer> = { "/sha256sum.txt": checksums, [`/${stem}.tgz`]: archive };
    target.install("tar", `PATH='${process.env.PATH}' exec tar "$@"`);
    return { ...target, release: await listen(({ url = "" }, response) => response.end(files[url])) };
  }

  test("takes its makers' release into the private home, when Homebrew is not allowed", async () => {
    const { context, cache, home, release, install } = await withRelease();
    install("brew", ': > "$HOME/brewed"');
    const program = await installOllama(context, release);
    expect(program).toBe(join(cache, "ollama/program/bin/ollama"));
    expect(String(execFileSync(program))).toBe("released\n");
    expect(existsSync(join(home, "brewed"))).toBe(false);
  });

  test("refuses a release that fails its checksum", async () => {
    const { context, cache, release } = await withRelease(() => sha256("something else"));
    await expect(installOllama(context, release)).rejects.toThrow("checksum");
    expect(existsSync(join(cache, "ollama/program"))).toBe(false);
  });

  test("uses Homebrew when that is allowed", async () => {
    const { context, bin, install } = machine({ confirm: async () => true });
    install("brew", '[ "$*" = "install ollama" ] && /bin/cp "$0" "$PATH/ollama"');
    expect(await installOllama(context, await deadAddress())).toBe(join(bin, "ollama"));
  });

  test("asks conda for conda-forge alone, and leaves no half of a failed install", async () => {
    const { context, cache, home, install } = machine();
    const create = 'echo "$*" > "$HOME/args"; /bin/mkdir -p "$4/bin"; /bin/cp "$0" "$4/bin/ollama"';
    install("micromamba", create);
    rmSync(await installOllama(context, await deadAddress()));
    expect(readFileSync(join(home, "args"), "utf8")).toContain("--override-channels -c conda-forge ollama");

    install("micromamba", `${create}; exit 1`);
    await expect(installOllama(context, await deadAddress())).rejects.toThrow("ended with status 1");
    expect(existsSync(join(cache, "ollama/program"))).toBe(false);
  });
});
