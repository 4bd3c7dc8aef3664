// A download through the proxy, against piping the same bytes into `docker run -i`. It needs the docker client.
// npm run build && npx tsx bench/proxy.ts [MEGABYTES] [ROUNDS]
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { buildImage } from "../src/backend/engine/index.js";

const [megabytes = 200, rounds = 5] = process.argv.slice(2).map(Number);
const block = randomBytes(2 ** 20);
const bytes = (count: number) => Readable.from(Array.from({ length: count }, () => block));

const server = createServer(({ url }, response) => bytes(Number(url?.slice(1))).pipe(response)).listen(0, "127.0.0.1");
await once(server, "listening");
const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
const folder = mkdtempSync(join(tmpdir(), "porthole-bench-"));
const { id: image } = await buildImage({ runId: "bench", env: process.env, offline: true });

const COUNT = `let n = 0; const count = (from) => from.on("data", (c) => (n += c.length)).on("end", () => console.log(n));`;

async function timed([program = "", ...args]: string[], count: number, input: Readable) {
  const started = performance.now();
  const child = spawn(program, args, { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
  input.pipe(child.stdin);
  let peak_mb = 0;
  const sampler = setInterval(() => {
    const kb = /VmHWM:\s*(\d+)/.exec(
      child.exitCode === null ? readFileSync(`/proc/${child.pid}/status`, "utf8") : "",
    )?.[1];
    if (kb) peak_mb = Math.round(Number(kb) / 1024);
  }, 50);
  const [printed] = await Promise.all([text(child.stdout), once(child, "exit")]);
  clearInterval(sampler);
  if (Number(printed) !== count * block.length) throw new Error(`${program} got ${printed} bytes`);
  return { ms: performance.now() - started, peak_mb };
}

function download(count: number) {
  const get = `const p = new URL(process.env.HTTP_PROXY); http.get({ host: p.hostname, port: p.port, path: "http://${host}/${count}" }, count);`;
  const exec = [process.execPath, resolve("dist/cli.js"), "exec", "--allow-host", host];
  return timed([...exec, "--", "node", "-e", COUNT + get], count, bytes(0));
}

function pipe(count: number) {
  const run = ["docker", "run", "-i", "--rm", "--network", "none", "--entrypoint", "node", image];
  return timed([...run, "-e", `${COUNT} count(process.stdin);`], count, bytes(count));
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
const pairs = [];
for (let round = 0; round < rounds; round++) pairs.push([await download(megabytes), await pipe(megabytes)] as const);
const [proxy_ms, docker_ms] = [median(pairs.map(([one]) => one.ms)), median(pairs.map(([, other]) => other.ms))];
console.table({
  "through the proxy, ms": Math.round(proxy_ms),
  "into docker run -i, ms": Math.round(docker_ms),
  ratio: Number((proxy_ms / docker_ms).toFixed(2)),
  [`the lead's peak at ${megabytes} MB, MB`]: median(pairs.map(([one]) => one.peak_mb)),
  [`the lead's peak at ${5 * megabytes} MB, MB`]: (await download(5 * megabytes)).peak_mb,
});
server.close();
rmSync(folder, { recursive: true });
