// Every server here is the test's own, on loopback.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer, request } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { maven as mavenProtocol } from "../../src/network/registries/maven.js";
import { Mirror } from "../../src/network/registries/mirror.js";
import { MIRROR } from "../../src/network/registries/registry.js";
import { folderWith } from "../material/tree.js";

async function hostOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** A page that is a number is that status, and one that starts with `>` redirects. */
async function registry(pages = {}, tls?) {
  const heard: string[] = [];
  const serve = ({ url, headers: { authorization } }, response) => {
    heard.push([url, authorization].join(" ").trim());
    const page = pages[url] ?? 404;
    if (typeof page === "number") response.writeHead(page).end(`you sent ${authorization}`);
    else if (page.startsWith(">")) response.writeHead(302, { location: page.slice(1) }).end();
    else response.end(page);
  };
  return { pages, heard, host: await hostOf(tls ? createHttpsServer(tls, serve) : createHttpServer(serve)) };
}

async function mirrorOf(kind, files: Record<string, string>, env = {}) {
  const [stop, problems] = [new AbortController(), []];
  onTestFinished(() => stop.abort());
  const HOME = folderWith(files);
  const mirror = new Mirror([kind], {
    env: { HOME, PREFIX: HOME, PIP_CONFIG_FILE: join(HOME, "pip.conf"), ...env },
    signal: stop.signal,
    onHost() {},
    onProblem: (problem) => problems.push(problem),
  });
  const port = (await hostOf(createServer((socket) => mirror.accept(socket)))).split(":")[1];
  async function get(address: string, method = "GET") {
    const path = address.replace(MIRROR, "");
    const [response] = await once(request({ host: "127.0.0.1", port, path, method, agent: false }).end(), "response");
    return `${response.statusCode} ${await text(response)}`.trim();
  }
  return { mirror, get, problems };
}

test("npm: each scope's token is added on the way, and serves only to read packages", async () => {
  const [main, scoped] = [
    await registry({ "/r/a/-/a-1.tgz": "bytes", "/r/denied": 401 }),
    await registry({ "/@s%2fb": "{}" }),
  ];
  main.pages["/r/a"] = JSON.stringify({ tarball: `http://${main.host}/r/a/-/a-1.tgz` });
  const npmrc = `\ufeffregistry=http://${main.host}/r\r\n//${main.host}/:_authToken=\${TOKEN}\r\n@s:registry=http://${scoped.host}/\r\n`;
  const { get, mirror, problems } = await mirrorOf("npm", { ".npmrc": npmrc }, { TOKEN: "t0ken" });

  expect(await get("/npm/a")).toBe(`200 {"tarball":"${MIRROR}/npm/a/-/a-1.tgz"}`);
  expect([await get("/npm/a/-/a-1.tgz"), await get("/npm/@s%2fb"), await get("/npm/denied")]).toEqual([
    "200 bytes",
    "200 {}",
    "403",
  ]);
  expect(problems).toEqual([expect.stringMatching(/answered 401, so check your login/)]);
  expect(await get("/npm/a", "PUT")).toMatch(/^405/);
  for (const path of [
    "/npm/-/whoami",
    "/npm/%2d/whoami",
    "/npm/../x",
    "/npm/a/%2e%2e/%2E%2E/x",
    "/npm//x",
    "/link/0/x",
    "/pypi/0/a/",
  ])
    expect(await get(path)).toMatch(/^404/);
  expect(main.heard).toEqual(["/r/a", "/r/a/-/a-1.tgz", "/r/denied"].map((path) => `${path} Bearer t0ken`));
  expect(scoped.heard).toEqual(["/@s%2fb"]);
  expect(JSON.stringify([mirror.settings, mirror.addresses])).not.toContain("t0ken");

  const lock = `"https://other.example/x/@s/b/-/b-1.tgz#ab" "http://${main.host}/r/odd.tgz"`;
  expect(await mirror.repin("npm", lock)).toBe(`"${MIRROR}/npm/@s/b/-/b-1.tgz#ab" "${MIRROR}/npm/odd.tgz"`);
});

test("PyPI: files on a second host are fetched without the login, by link or by redirect", async () => {
  const files = await registry({
    "/a.whl?sig=1&b=2": "first",
    "/a.whl.metadata?sig=1&b=2": "about",
    "/b.whl": "second",
  });
  const index = await registry({
    "/simple/a/": `<a href="http://${files.host}/a.whl?sig=1&amp;b=2#sha256=ab">a</a><a href='../../b.whl'>b</a>`,
    "/b.whl": `>http://${files.host}/b.whl`,
  });
  const { get } = await mirrorOf("pypi", {
    "pip.conf": `[global]\nindex-url = http://me:p%40ss@${index.host}/simple\n`,
  });
  const [first, second] = (await get("/pypi/0/a/")).match(/http[^"]+/g);
  expect(first).toBe(`${MIRROR}/link/0/a.whl#sha256=ab`);
  expect([await get(first), await get(first.replace(/#.*/, ".metadata")), await get(second)]).toEqual([
    "200 first",
    "200 about",
    "200 second",
  ]);
  expect(index.heard).toEqual(["/simple/a/", "/b.whl"].map((path) => `${path} Basic ${btoa("me:p@ss")}`));
  expect(files.heard.join()).not.toContain("Basic");
});

test("a public registry, reached through the user's proxy, cannot lead into this machine", async () => {
  const own = await registry({ "/x.tgz": "private" });
  const proxy = await registry({ "http://192.0.2.1/a": "{}", "http://192.0.2.1/b": `>http://${own.host}/x.tgz` });
  const { get, problems } = await mirrorOf("npm", {
    ".npmrc": `registry=http://192.0.2.1\nproxy=http://${proxy.host}`,
  });
  expect([await get("/npm/a"), await get("/npm/b"), own.heard]).toEqual(["200 {}", "403", []]);
  expect(problems).toEqual([expect.stringMatching(/not a public address/)]);
});

test("a private certificate authority counts only where the user has named it", async () => {
  const cwd = folderWith({});
  const make =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", make.split(" "), { cwd, stdio: "ignore" });
  const { host } = await registry(
    { "/a": "{}" },
    { key: readFileSync(join(cwd, "key")), cert: readFileSync(join(cwd, "cert")) },
  );
  const npm_config_registry = `https://${host}`;
  const [without, withIt] = [
    await mirrorOf("npm", {}, { npm_config_registry }),
    await mirrorOf("npm", { ".npmrc": `cafile=${cwd}/cert` }, { npm_config_registry }),
  ];
  expect([await without.get("/npm/a"), await withIt.get("/npm/a")]).toEqual(["424", "200 {}"]);
  expect(without.problems).toEqual([expect.stringMatching(/self.signed/)]);
});

test("Go, Cargo and Maven are found in their own settings", async () => {
  const { host, pages, heard } = await registry({
    "/m/@v/list": "v1",
    "/dl/a/1.0/download": "crate",
    "/g/a.pom": "pom",
  });
  pages["/config.json"] = JSON.stringify({ dl: `http://${host}/dl`, api: "x" });
  const go = await mirrorOf("go", { ".config/go/env": `GOPROXY=http://${host},direct\n` });
  const cargo = await mirrorOf("cargo", {
    ".cargo/config.toml": `[source.crates-io]\nreplace-with = "m"\n[source.m]\nregistry = "sparse+http://${host}/"`,
  });
  const maven = await mirrorOf("maven", {
    ".m2/settings.xml": `<settings><servers><server><id>m</id><username>u</username><password>p</password></server></servers><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>http://${host}</url></mirror></mirrors></settings>`,
  });
  const { dl } = JSON.parse((await cargo.get("/cargo/0/config.json")).slice(4));
  expect([
    await go.get("/go/0/m/@v/list"),
    await cargo.get(dl.replace("{crate}", "a").replace("{version}", "1.0")),
    await maven.get("/maven/0/g/a.pom"),
  ]).toEqual(["200 v1", "200 crate", "200 pom"]);
  expect(heard.at(-1)).toBe(`/g/a.pom Basic ${btoa("u:p")}`);
});

test("Maven's login is for the mirror's own origin, and not for one that starts alike", () => {
  const HOME = folderWith({
    ".m2/settings.xml": `<settings><servers><server><id>m</id><username>u</username><password>p</password></server></servers><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://repo.example.test:8443/maven</url></mirror></mirrors></settings>`,
  });
  const [{ authorization }] = mavenProtocol.registries({ HOME });
  expect(authorization(new URL("https://repo.example.test:8443/a"))).toBe(`Basic ${btoa("u:p")}`);
  for (const other of ["https://repo.example", "https://repo.example.test", "https://repo.example.test:84"])
    expect(authorization(new URL(other))).toBeUndefined();
});

test.each([
  ["*", true],
  ["snapshots, central", true],
  ["*,!central", false],
  ["snapshots", false],
])("Maven's mirror of %s stands for central: %s", (mirrorOf, stands) => {
  const url = "https://repo.example.test/maven";
  const settings = `<settings><mirrors><mirror><mirrorOf>${mirrorOf}</mirrorOf><url>${url}</url></mirror></mirrors></settings>`;
  const [registry] = mavenProtocol.registries({ HOME: folderWith({ ".m2/settings.xml": settings }) });
  expect(registry.url).toBe(stands ? url : undefined);
});
