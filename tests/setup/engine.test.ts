// Every program and socket here is a stand-in under a temporary root.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { provideEngine } from "../../src/setup/engine.js";
import { installation } from "../../src/setup/engine-install.js";
import { machine } from "./fakes.js";

const SYSTEMD = "run/systemd/system/unit";
const STOPPED_DOCKER = [SYSTEMD, "lib/systemd/system/docker.service", "usr/sbin/dockerd"];

function machineWith(files: string[], { allowed = true, uid = 0, platform = "linux" as NodeJS.Platform } = {}) {
  const { home, context, install } = machine({ confirm: async () => allowed });
  const place = (path: string) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    return join(home, path);
  };
  for (const file of files) writeFileSync(place(file), "#!/bin/sh\n", { mode: 0o755 });
  for (const name of ["apt-get", "brew", "systemctl"]) install(name, `echo ${name} "$*" >> "$HOME/ran"`);
  const host = { env: context.env, platform, root: home, uid };
  return {
    host,
    install,
    provide: () => provideEngine(host, context, 300),
    ran: () => (existsSync(join(home, "ran")) ? readFileSync(join(home, "ran"), "utf8") : ""),
    async serve(path: string, listener: RequestListener) {
      const server = createServer(listener).listen(place(path));
      onTestFinished(() => void server.close().closeAllConnections());
      await once(server, "listening");
    },
  };
}

test("Docker's client alone is no engine, so one is installed, and no package is removed for it", async () => {
  const { provide, ran } = machineWith(["bin/docker"]);
  await provide();
  expect(ran()).toMatch(/^apt-get update\napt-get install -y --no-remove .* podman /);
});

test("without leave, the exact command is given and nothing is run", async () => {
  for (const [files, command] of [
    [[], "apt-get install"],
    [STOPPED_DOCKER, "systemctl start docker"],
  ] as const) {
    const { provide, ran } = machineWith([...files], { allowed: false });
    await expect(provide()).rejects.toMatchObject({ remedy: expect.stringContaining(command) });
    expect(ran()).toBe("");
  }
});

test("a stopped Docker is started, and nothing is installed beside it", async () => {
  const { provide, ran, serve, install } = machineWith([...STOPPED_DOCKER, "var/run/placeholder"]);
  await serve("later.sock", (_, response) => response.end('{ "ApiVersion": "1.41" }'));
  install("systemctl", 'echo "$*" >> "$HOME/ran"; /bin/ln -s "$HOME/later.sock" "$HOME/var/run/docker.sock"');
  await provide();
  expect(ran()).toBe("start docker\n");
});

test("a Docker that will not start gives way to Podman, and a desktop's engine does not", async () => {
  const daemon = machineWith(STOPPED_DOCKER);
  await daemon.provide();
  expect(daemon.ran()).toMatch(/^systemctl start docker\n.*apt-get install .* podman /s);

  const desktop = machineWith(["opt/docker-desktop/program"]);
  await expect(desktop.provide()).rejects.toThrow("Docker Desktop did not start");
  expect(desktop.ran()).toBe("systemctl --user start docker-desktop\n");
});

test("a wrong DOCKER_HOST or a faulty engine installs nothing", async () => {
  const { host, provide, ran, serve } = machineWith([]);
  await serve("var/run/docker.sock", (_, response) => response.writeHead(500).end("broken"));
  await expect(provide()).rejects.toThrow("broken");
  host.env.DOCKER_HOST = `unix://${host.root}/absent.sock`;
  await expect(provide()).rejects.toThrow("absent.sock");
  expect(ran()).toBe("");
});

test("the package manager's failure is reported, and so is the lack of one", async () => {
  const { host, provide, install } = machineWith([]);
  install("apt-get", "exit 1");
  await expect(provide()).rejects.toThrow("Podman could not be installed");
  host.env.PATH = "";
  await expect(provide()).rejects.toMatchObject({ remedy: expect.stringContaining("no package manager") });
});

test("the commands suit the machine", () => {
  const script = (files: string[], options = {}, arch = "x64") =>
    installation(machineWith(files, options).host, arch).script;
  expect(script([])).toMatch(/^apt-get update .* runc /);
  expect(script([])).not.toContain("dbus");
  expect(script(["usr/sbin/runc"])).not.toContain("runc");
  expect(script([SYSTEMD], { uid: 1000 })).toMatch(/^sudo apt-get update .* dbus-user-session .* start dbus/);
  expect(script([], { platform: "darwin", uid: 501 }, "arm64")).toMatch(/^brew install podman /);
  expect(script([], { platform: "darwin", uid: 501 })).toBe("brew install colima docker && colima start");
});
