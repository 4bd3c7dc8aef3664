// Every socket here is a stand-in under a temporary root.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { hostname, release } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { discover } from "../../../src/backend/engine/discover.js";
import { sharesHostNetwork } from "../../../src/backend/engine/traits.js";
import { sha256 } from "../../../src/contract/protocol.js";
import { listen, scratch } from "./harness.js";

function engine(version: object = {}, seen: string[] = []): RequestListener {
  return ({ url = "" }, response) => {
    seen.push(url);
    response.end(JSON.stringify(url === "/version" ? { ApiVersion: "1.41", Version: "1", ...version } : {}));
  };
}

function podmanProgram(root: string) {
  const answer = `(_, response) => response.end(JSON.stringify({ ApiVersion: "1.41" }))`;
  const service = `http.createServer(${answer}).listen(process.argv.at(-1).slice(7))`;
  return `#!/bin/sh\necho $$ >${root}/pid\nexec "${process.execPath}" -e '${service}' -- "$@"`;
}

function machine(platform: NodeJS.Platform = "linux") {
  const root = scratch("/tmp");
  const place = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  return {
    root,
    write: (path: string, text: string) => writeFileSync(place(path), text, { mode: 0o755 }),
    async serve(path: string, listener = engine()) {
      const server = createServer(listener).listen(place(path));
      onTestFinished(() => void server.close().closeAllConnections());
      await once(server, "listening");
      return `unix://${join(root, path)}`;
    },
    async find(env: NodeJS.ProcessEnv = {}) {
      const base = { HOME: join(root, "home"), XDG_RUNTIME_DIR: join(root, "xdg"), PATH: join(root, "bin") };
      const found = await discover({ root, platform, uid: 1000, env: { ...base, ...env } });
      await found.close();
      return found;
    },
  };
}

test("each usual place is found, and beats those after it", async () => {
  const { serve, find } = machine();
  const homes = [".rd", ".colima/another", ".colima/default", ".docker/desktop"].map(
    (name) => `home/${name}/docker.sock`,
  );
  for (const path of [
    ...homes,
    "run/podman/podman.sock",
    "xdg/podman/podman.sock",
    "xdg/docker.sock",
    "var/run/docker.sock",
  ]) {
    const url = await serve(path);
    expect((await find()).address.url).toBe(url);
  }
});

test("the current context comes first, and the variables before that", async () => {
  const { serve, write, find } = machine();
  const [usual, Host, named] = [await serve("var/run/docker.sock"), await serve("a.sock"), await serve("b.sock")];
  write(`home/.docker/contexts/meta/${sha256("mine")}/meta.json`, JSON.stringify({ Endpoints: { docker: { Host } } }));
  write("home/.docker/config.json", '{ "currentContext": "mine" }');
  expect((await find()).address.url).toBe(Host);
  expect((await find({ DOCKER_CONTEXT: "default" })).address.url).toBe(usual);
  expect((await find({ CONTAINER_HOST: named })).address.url).toBe(named);
  expect((await find({ DOCKER_HOST: named, CONTAINER_HOST: Host })).address.url).toBe(named);
  await expect(find({ DOCKER_CONTEXT: "absent" })).rejects.toThrow(/no such context/);
  write("home/.docker/config.json", "{ broken");
  expect((await find()).address.url).toBe(usual);
});

test("no other engine stands in for a named one", async () => {
  const { root, serve, find } = machine();
  await serve("var/run/docker.sock");
  await expect(find({ DOCKER_HOST: `unix://${root}/absent` })).rejects.toThrow(/DOCKER_HOST.*no such socket/);
  await expect(find({ DOCKER_HOST: "ftp://me:secret@x" })).rejects.toThrow("(ftp://me@x): not a unix://");
});

test("the error lists what was tried, and why each failed", async () => {
  const { serve, write, find } = machine();
  await serve("var/run/docker.sock", () => {});
  await serve("xdg/docker.sock", (_, response) => response.end("hello"));
  write("bin/podman", "#!/bin/sh\necho 'Error: no subuid range' >&2; exit 1");
  const { message, remedy } = await find().catch((error) => error);
  expect(message).toMatch(/no answer in time\n.*not a container engine\n.*no such socket/);
  expect(message).toMatch(/private Podman service: Error: no subuid range$/);
  expect(remedy).toMatch(/^An engine is there \(Docker\).*DOCKER_HOST/);
});

test("podman machine is asked for its socket", async () => {
  const { root, serve, write, find } = machine("darwin");
  const url = await serve("vm.sock", engine({ Components: [{ Name: "Podman Engine" }] }));
  write("bin/podman", `#!/bin/sh\necho ${root}/vm.sock`);
  expect(await find()).toMatchObject({ brand: "Podman", address: { url } });
});

test("with only the variables that an MCP client passes on, podman machine gives its true socket", async () => {
  const { root, serve, write, find } = machine("darwin");
  const url = await serve("T/api.sock");
  write("bin/getconf", `#!/bin/sh\necho ${root}/T`);
  write("opt/homebrew/bin/podman", "#!/bin/sh\necho $TMPDIR/api.sock");
  expect((await find()).address.url).toBe(url);
});

test("the socket that podman-docker names may be off, and any other that is named may not", async () => {
  const { root, write, find } = machine();
  write("bin/podman", podmanProgram(root));
  const { address } = await find({ DOCKER_HOST: `unix://${root}/xdg/podman/podman.sock` });
  expect(address.url).toMatch(/porthole-podman-/);
  await expect(find({ DOCKER_HOST: `unix://${root}/run/podman/podman.sock` })).rejects.toThrow("no such socket");
});

test.each([
  ["1.41", "1.12", "1.41"],
  ["1.52", "1.24", "1.44"],
  ["1.100", "1.50", "1.50"],
])("an engine with API %s down to %s is spoken to in %s", async (ApiVersion, MinAPIVersion, spoken) => {
  const { serve, find } = machine();
  const seen: string[] = [];
  await find({ DOCKER_HOST: await serve("a.sock", engine({ ApiVersion, MinAPIVersion }, seen)) });
  expect(seen).toEqual(["/_ping", "/version", `/v${spoken}/info`]);
});

test("TLS checks the engine's certificate, and presents the client's", async () => {
  const { root, find } = machine();
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} -keyout key.pem -out cert.pem`.split(" "), { cwd: root, stdio: "ignore" });
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => readFileSync(join(root, name)));
  const port = await listen(createTlsServer({ cert, key, ca: cert, requestCert: true }, engine()));
  const env = { DOCKER_HOST: `tcp://127.0.0.1:${port}`, DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH: root };
  await expect(find(env)).rejects.toThrow(/self.signed/);
  writeFileSync(join(root, "ca.pem"), String(cert));
  expect((await find(env)).brand).toBe("Docker");
});

test("ssh carries the connection, and its complaint is passed on", async () => {
  const { root, serve, write, find } = machine();
  await serve("far.sock");
  const relay = `process.stdin.pipe(net.connect("${root}/far.sock")).pipe(process.stdout)`;
  write("bin/ssh", `#!/bin/sh\necho "$@" >${root}/args\nexec "${process.execPath}" -e '${relay}'`);
  await find({ DOCKER_HOST: "ssh://me@far.invalid:2222" });
  expect(readFileSync(join(root, "args"), "utf8")).toMatch(/-l me -p 2222 -- far.invalid docker system dial-stdio/);
  await find({ DOCKER_HOST: "ssh://100%me%40corp@far.invalid" });
  expect(readFileSync(join(root, "args"), "utf8")).toContain("-l 100%me@corp --");
  write("bin/ssh", "#!/bin/sh\necho Host key verification failed >&2; exit 255");
  await expect(find({ DOCKER_HOST: "ssh://far.invalid" })).rejects.toThrow(/Host key verification failed/);
});

test("a private Podman service ends with its lead, even a killed one", async () => {
  const { root, write, find } = machine();
  write("bin/podman", podmanProgram(root));
  const alive = () => process.kill(Number(readFileSync(join(root, "pid"), "utf8")), 0);
  await find();
  expect(alive).toThrow(/ESRCH/);

  const host = JSON.stringify({ root, platform: "linux", env: { HOME: root, PATH: join(root, "bin") } });
  const source = new URL("../../../src/backend/engine/discover.ts", import.meta.url);
  const script = `import("${source}").then((m) => m.discover(${host})).then(() => console.log("up"))`;
  const TMPDIR = scratch("/tmp");
  const lead = spawn(process.execPath, ["--import", "tsx", "-e", script], { env: { TMPDIR, TSX_DISABLE_CACHE: "1" } });
  onTestFinished(() => void lead.kill("SIGKILL"));
  await once(lead.stdout, "data");
  const folders = () => readdirSync(TMPDIR).filter((name) => name.startsWith("porthole-")).length;
  expect([alive(), folders()]).toEqual([true, 1]);
  lead.kill("SIGKILL");
  await expect.poll(folders, { timeout: 10_000 }).toBe(0);
  expect(alive).toThrow(/ESRCH/);
});

test("the host network is this machine's only for an engine right here", async () => {
  const { root, serve, write } = machine();
  const [here, info] = [await serve("a.sock"), { Name: hostname(), KernelVersion: release() }];
  const shares = (more: object, url = here, runtime?: string) =>
    sharesHostNetwork({ brand: "Docker", address: { url }, info: { ...info, ...more } }, runtime);
  expect(shares({})).toBe(process.platform === "linux");
  const others = [{ Name: "colima" }, { KernelVersion: "6-linuxkit" }, { OperatingSystem: "Docker Desktop" }];
  for (const other of [...others, { SecurityOptions: ["name=rootless"] }, { DefaultRuntime: "runsc" }]) {
    expect(shares(other)).toBe(false);
  }
  // A socket that was mounted in has no listener in this network namespace.
  write("mounted.sock", "");
  expect([
    shares({}, `unix://${root}/mounted.sock`),
    shares({}, "tcp://far:1"),
    shares({}, here, "runsc"),
  ]).not.toContain(true);
});

test.each([
  ["linux", ["bin/docker"], "only a client"],
  ["darwin", ["bin/docker"], "only a client"],
  ["linux", ["usr/sbin/dockerd", "bin/systemctl"], "sudo sh -c 'setsid dockerd "],
  ["linux", ["bin/dockerd", "run/systemd/system/x"], "sudo sh -c 'setsid dockerd "],
  [
    "linux",
    ["bin/dockerd", "run/systemd/system/x", "lib/systemd/system/docker.service"],
    "sudo systemctl start docker",
  ],
  ["linux", ["bin/dockerd", "run/openrc/softlevel"], "sudo rc-service docker start"],
  ["linux", ["bin/dockerd", "home/.config/systemd/user/docker.service"], "  systemctl --user start docker"],
  ["linux", ["opt/docker-desktop/x"], "systemctl --user start docker-desktop"],
  ["linux", ["mnt/c/Program Files/Docker/Docker/x"], "Start Docker Desktop in Windows"],
  ["linux", ["bin/docker", "bin/podman"], "`podman info` says why"],
  ["darwin", ["Applications/Docker.app/x"], "open -a Docker"],
  ["darwin", ["bin/docker", "bin/colima"], "colima start"],
])("on %s with %j, the remedy has: %s", async (platform, files, remedy) => {
  const { write, find } = machine(platform as NodeJS.Platform);
  for (const file of files) write(file, "#!/bin/sh\nexit 1");
  await expect(find()).rejects.toMatchObject({ remedy: expect.stringContaining(remedy) });
});

test.runIf(process.platform === "linux")(
  "a forbidden socket is an engine, and a closed /run/podman is none",
  async () => {
    const { root, serve } = machine();
    const host = JSON.stringify({ root, platform: "linux", uid: 1000, env: { HOME: root } });
    const source = new URL("../../../src/backend/engine/discover.ts", import.meta.url);
    // Root may use any socket, so it gives up its rights once all is loaded.
    const script = `Promise.all([import("${source}"), import("dockerode")]).then(([{ discover }]) => {
    if (process.getuid() === 0) process.setuid(65534);
    return discover(${host}).catch((error) => console.log(error.remedy));
  })`;
    const remedy = async () => (await promisify(execFile)(process.execPath, ["--import", "tsx", "-e", script])).stdout;
    chmodSync(root, 0o755);
    mkdirSync(join(root, "run"));
    mkdirSync(join(root, "run/podman"), { mode: 0o400 });
    expect(await remedy()).toContain("No engine is installed");

    const socket = (await serve("var/run/docker.sock")).slice("unix://".length);
    if (process.getuid() === 0) chownSync(socket, 0, 998);
    chmodSync(socket, 0o060);
    expect(await remedy()).toContain(`usermod -aG ${statSync(socket).gid} `);
  },
);
