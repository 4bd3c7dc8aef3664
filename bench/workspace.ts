/**
 * A lasting workspace against `docker exec`, and `porthole exec` on a bare image against `docker run`. It needs a
 * quiet machine, Debian's busybox-static, and root to start a Docker of its own:
 *
 *     npm run build && npx tsx bench/workspace.ts
 */
import { execFile } from "node:child_process";
import { chmodSync, copyFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { startEngine } from "../tests/rig/engines.js";
import { inTurns, PLAIN_ENV, printTable, scratchFolder } from "./measure.js";
import { CLI } from "./speed/porthole.js";

const execute = promisify(execFile);
const BUSYBOX = "localhost/porthole-bench-busybox:1";
const SEALED = ["--network=none", "--read-only", "--cap-drop=ALL", "-m256m"];
const LIBRARY = new URL("../dist/index.js", import.meta.url).href;

const flags = new Command()
  .option("--commands <count>", "how often `true` runs on each side", Number, 1000)
  .option("--turns <count>", "how often each side starts a container", Number, 21)
  .option("--only <measure>", "commands, start or memory")
  .option("--own-engine", "use the Docker at DOCKER_HOST")
  .parse()
  .opts();

const engine = flags.ownEngine ? undefined : await startEngine("docker");
const env = { ...PLAIN_ENV, ...engine?.env };
const docker = (...args: string[]) => execute("docker", args, { env });
const tree = scratchFolder();

async function buildBusybox(): Promise<void> {
  const folder = scratchFolder();
  for (const name of ["sh", "true", "sleep"]) copyFileSync("/bin/busybox", join(folder, name));
  writeFileSync(join(folder, "Dockerfile"), "FROM scratch\nCOPY sh true sleep /bin/\n");
  await execute("docker", ["build", "--tag", BUSYBOX, folder], { env: { ...env, DOCKER_BUILDKIT: "0" } });
}

/** The two sides take turns in blocks of fifty. */
async function commands(): Promise<string[]> {
  const { openWorkspace } = await import(LIBRARY);
  const box = await openWorkspace({ path: tree, image: BUSYBOX }, { env, runsDir: scratchFolder() });
  const container = (await docker("run", "--detach", ...SEALED, BUSYBOX, "sleep", "3600")).stdout.trim();
  const ours = async () => {
    if ((await box.exec(["true"])).exit_code !== 0) throw new Error("`true` failed.");
  };
  const totals = [0, 0];
  try {
    for (let done = 0; done < flags.commands; done += 50) {
      for (const [side, run] of [ours, () => docker("exec", container, "true")].entries()) {
        const started = performance.now();
        for (let count = 0; count < 50; count++) await run();
        totals[side] += performance.now() - started;
      }
    }
  } finally {
    await Promise.all([box.close(), docker("rm", "--force", container)]);
  }
  const [mine, theirs] = totals.map((total) => total / flags.commands);
  const figure = `${(mine / theirs).toFixed(3)} (${mine.toFixed(1)} ms and ${theirs.toFixed(1)} ms)`;
  return [`\`true\` in an open workspace, mean of ${flags.commands}, over \`docker exec\` (at most 0.25)`, figure];
}

async function start(): Promise<string[]> {
  const args = ["exec", tree, "--image", BUSYBOX, "--runs-dir", scratchFolder(), "--", "sh", "-c", ":"];
  const figure = await inTurns(
    flags.turns,
    () => execute(process.execPath, [CLI, ...args], { env }),
    () => docker("run", "--rm", ...SEALED, `--volume=${tree}:/w:ro`, BUSYBOX, "sh", "-c", ":"),
  );
  return ["`porthole exec --image BUSYBOX -- sh -c :` over `docker run` (at most 1.75)", figure];
}

/** In a process of its own, so that nothing else counts. */
async function memory(): Promise<string[]> {
  const script = `
    import { openWorkspace } from "${LIBRARY}";
    const box = await openWorkspace({ path: process.argv[1] }, { runsDir: process.argv[2] });
    const note = (when) => (gc(), console.log(when, Math.round(process.memoryUsage().heapUsed / 2 ** 20), "MB of heap,", Math.round(process.memoryUsage.rss() / 2 ** 20), "MB in all;"));
    for (let count = 1; count <= 10000; count++) {
      await box.exec(["true"]);
      if (count === 1000 || count === 10000) note("after " + count + " commands");
    }
    let [bytes, peak] = [0, 0];
    const onOutput = (chunk) => ((bytes += chunk.length), (peak = Math.max(peak, process.memoryUsage.rss())));
    await box.exec(["head", "-c", "1073741824", "/dev/zero"], { onOutput });
    console.log("at most", Math.round(peak / 2 ** 20), "MB while", bytes / 2 ** 30, "GB was printed");
    await box.close();`;
  const args = ["--expose-gc", "--input-type=module", "-e", script, tree, scratchFolder()];
  return [
    "The lead's memory (flat)",
    (await execute(process.execPath, args, { env })).stdout.trim().replaceAll("\n", " "),
  ];
}

try {
  chmodSync(tree, 0o755);
  writeFileSync(join(tree, "a.txt"), "a\n");
  await buildBusybox();
  const rows: string[][] = [];
  for (const measure of [commands, start, memory]) {
    if (!flags.only || flags.only === measure.name) rows.push(await measure());
  }
  printTable(["Measure (target)", "Measured"], rows);
  console.log(`\n${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
} finally {
  await engine?.stop();
}
