import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { tunnelFor } from "../../src/network/tunnel.js";
import { scratch } from "../setup/fakes.js";

test("downloads and model calls go through HTTPS_PROXY, which sees no key, and the certificate is checked", async () => {
  const cwd = scratch();
  const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:a.test,DNS:b.test";
  execFileSync("openssl", `${request} -keyout key.pem -out cert.pem`.split(" "), { cwd, stdio: "ignore" });
  const [cert, key] = ["cert.pem", "key.pem"].map((name) => readFileSync(join(cwd, name)));
  const site = createTlsServer({ cert, key }, ({ url, headers }, response) => {
    if (url === "/moved") response.writeHead(302, { location: "https://b.test/file" }).end();
    else response.end(JSON.stringify({ data: [{ id: headers.authorization ?? headers.host }] }));
  });
  const asked = [];
  const proxy = createServer().on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers.authorization].join(""));
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    site.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());

  // A process reads its certificate authorities only when it starts.
  const source = (path) => `await import("${new URL(`../../src/${path}.ts`, import.meta.url)}")`;
  const script = `
    const { getText } = ${source("setup/download")}, { probe } = ${source("models/probe")};
    const [server] = (${source("models/address")}).namedServers({ openai: ["https://a.test"] }, process.env);
    console.log(await getText("https://a.test/moved", process.env), ...(await probe(server)).models.keys());
    await getText("https://c.test/", process.env).catch((error) => console.log(error.message));`;
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    NODE_EXTRA_CA_CERTS: join(cwd, "cert.pem"),
    OPENAI_BASE_URL: "https://a.test/v1",
    OPENAI_API_KEY: "made-up",
  };
  const args = ["--import", "tsx", "--input-type=module", "-e", script];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  expect(stdout).toMatch(/^{"data":\[{"id":"b.test"}]} Bearer made-up\n.*ALTNAME_INVALID/);
  expect(asked).toEqual(["a.test:443", "b.test:443", "a.test:443", "c.test:443"]);

  const tunnel = tunnelFor({ ...env, NO_PROXY: "a.test" });
  for (const url of ["https://a.test", "https://localhost", "http://b.test"])
    expect(await tunnel(new URL(url))).toBeUndefined();
});
