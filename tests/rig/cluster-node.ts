// Runs inside the cluster's namespaces: starts its programs, and ends them all by exiting when its stdin ends.
import { execFile, spawn } from "node:child_process";
import { openSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { API_PORT, commands, REGISTRY_PORT, WORKER_IMAGE } from "./cluster-files.js";
import { forward } from "./cluster-forward.js";
import { enforcePolicies } from "./cluster-policy.js";

const dir = String(process.argv[2]);
const run = promisify(execFile);
process.stdin.on("end", () => process.exit()).resume();

function start([program = "", ...args]: string[]): void {
  const log = openSync(join(dir, `${program}.log`), "w");
  spawn(program, args, { stdio: ["ignore", log, log] }).on("exit", (code) => {
    console.error(`${program} exited with ${code}`);
    process.exit(1);
  });
}

const succeeds = (program: string, ...args: string[]) => run(program, args).then(Boolean, () => false);

const programs = commands(dir);
programs.slice(0, 3).forEach(start);
while (!(await succeeds("ctr", "version"))) await sleep(200);
for (const tar of readdirSync(dir).filter((name) => name.endsWith(".tar"))) {
  await run("ctr", ["--namespace=k8s.io", "images", "import", join(dir, tar)]);
}
while (!(await succeeds("kubectl", `--kubeconfig=${dir}/inner.conf`, "get", "--raw=/readyz"))) await sleep(500);
programs.slice(3).forEach(start);

// A registry whose one repository, "worker", serves the default image's manifest. The node has the layers already.
const listed = await run("ctr", ["--namespace=k8s.io", "images", "list", `name==${WORKER_IMAGE}`]);
const [, type = "", hash = ""] = /(application\S+)\s+sha256:(\w+)/.exec(listed.stdout) ?? [];
const manifest = readFileSync(join(dir, "containerd/io.containerd.content.v1.content/blobs/sha256", hash));
const headers = { "content-type": type, "content-length": manifest.length, "docker-content-digest": `sha256:${hash}` };
createServer(({ url }, response) => {
  if (url?.startsWith("/v2/worker/manifests/")) response.writeHead(200, headers).end(manifest);
  else response.writeHead(404).end();
}).listen(REGISTRY_PORT, "127.0.0.1");

await forward({ path: join(dir, "api.sock") }, { host: "127.0.0.1", port: API_PORT });
await enforcePolicies(dir);
