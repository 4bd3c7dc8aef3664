/**
 * `porthole exec` against a hardened `docker run` of the same image on the same engine. It needs a quiet machine, and
 * root to start a Docker of its own:
 *
 *     npm run build && npx tsx bench/exec.ts
 */
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { buildImage } from "../src/backend/engine/index.js";
import { startEngine } from "../tests/rig/engines.js";
import { inTurns, PLAIN_ENV, printTable, scratchFolder } from "./measure.js";
import { CLI } from "./speed/porthole.js";

const execute = promisify(execFile);
const MB = 2 ** 20;

const flags = new Command()
  .option("--turns <count>", "how often each side runs, in turn with the other", Number, 11)
  .option("--files <count>", "in the large tree", Number, 10_000)
  .option("--megabytes <count>", "in the heavy tree", Number, 1024)
  .option("--own-engine", "use the Docker at DOCKER_HOST")
  .parse()
  .opts();

/** What porthole asks of the engine for `exec`. */
const HARDENED = [
  "--rm",
  "--network=none",
  "--read-only",
  "--user=65532:65532",
  "--cap-drop=ALL",
  "--security-opt=no-new-privileges",
  "--memory=2g",
  "--memory-swap=2g",
  `--cpus=${cpus().length}`,
  "--pids-limit=1024",
  "--log-driver=none",
  "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777",
  "--tmpfs=/workspace:rw,exec,nosuid,nodev,uid=65532,gid=65532",
];

/** Twenty files to a folder. */
function treeOf(files: number, bytesOf: (index: number) => number): string {
  const root = scratchFolder();
  chmodSync(root, 0o755);
  for (let index = 0; index < files; index++) {
    const folder = join(root, `package-${Math.floor(index / 200)}`, `part-${Math.floor(index / 20) % 10}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.js`), randomBytes(bytesOf(index)));
  }
  return root;
}

/** From 256 bytes to 16 KB, with a mean of 4.6 KB, much as in node_modules. */
const sourceBytes = (index: number) => 256 << (index % 7);

const engine = flags.ownEngine ? undefined : await startEngine("docker");
try {
  const env = { ...PLAIN_ENV, ...engine?.env };
  const built = await buildImage({ runId: "bench", env, offline: true });

  const porthole = (tree: string, script: string, nodeFlags: string[] = []) => {
    const args = ["exec", tree, "--runs-dir", scratchFolder(), "--", "sh", "-c", script];
    return execute(process.execPath, [...nodeFlags, CLI, ...args], { env });
  };
  const docker = (tree: string, script: string) => {
    const args = ["run", ...HARDENED, `--volume=${tree}:/slice:ro`, "--entrypoint=sh", built.id, "-c", script];
    return execute("docker", args, { env });
  };

  async function peakMemory(tree: string): Promise<string> {
    const probe = join(scratchFolder(), "peak.cjs");
    // Not maxRSS, which a process inherits from this one.
    writeFileSync(
      probe,
      'process.on("exit", () => console.error(require("fs").readFileSync("/proc/self/status", "utf8")));',
    );
    const { stdout, stderr } = await porthole(tree, "cat */*/* | wc -c", ["--require", probe]);
    if (Number(stdout) !== flags.megabytes * MB) throw new Error(`The command saw ${stdout.trim()} bytes.`);
    return `${Math.round(Number(/VmHWM:\s*(\d+)/.exec(stderr)?.[1]) / 1024)} MB`;
  }

  const [small, large] = [treeOf(3, sourceBytes), treeOf(flags.files, sourceBytes)];
  const count = "ls | wc -l";
  const rows = [
    [
      "One short command, over `docker run` (at most 1.75)",
      await inTurns(
        flags.turns,
        () => porthole(small, "echo done"),
        () => docker(small, "echo done"),
      ),
    ],
    [
      `A tree of ${flags.files.toLocaleString("en")} files, over \`docker run\` with \`cp -a\` (at most 2)`,
      await inTurns(
        flags.turns,
        () => porthole(large, count),
        // It cannot keep the files' owner, and says so.
        () => docker(large, `cp -a /slice/. /workspace 2>/dev/null; cd /workspace; ${count}`),
      ),
    ],
    [
      `The lead's peak memory with a tree of ${flags.megabytes} MB (under 250 MB)`,
      await peakMemory(treeOf(4, () => (flags.megabytes * MB) / 4)),
    ],
  ];
  printTable(["Measure (target)", built.engine], rows);
  console.log(`\n${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}`);
} finally {
  await engine?.stop();
}
