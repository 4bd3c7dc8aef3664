// Every server here is the test's own, on loopback.
import { once } from "node:events";
import { Agent, createServer as createHttpServer, request } from "node:http";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parseRule } from "../../src/network/hosts.js";
import { type Connection, HostProxy, type ProxyOptions } from "../../src/network/proxy.js";
import { routeTo } from "../../src/network/upstream.js";

async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

async function site(body = "hello") {
  const heard: string[] = [];
  const server = createHttpServer(async (asked, response) => {
    heard.push(
      `${asked.headers.host} ${asked.url} ${asked.headers["proxy-authorization"] ?? ""}${await text(asked).catch(() => "")}`,
    );
    response.end(body);
  });
  return { heard, server, port: await portOf(server) };
}

async function proxyFor(flags: string[], options: Partial<ProxyOptions> = {}) {
  const [seen, limits] = [[] as Connection[], [] as string[]];
  const proxy = new HostProxy({
    ...{ rules: flags.map(parseRule), env: {}, resolve: async () => ["127.0.0.1"], ...options },
    ...{ onConnection: (one) => seen.push(one), onLimit: (one) => limits.push(one) },
  });
  const port = await portOf(createServer({ allowHalfOpen: true }, (socket) => proxy.accept(socket)));
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => proxy.closeHosts("the test is over"));
  async function get(path: string, body = "") {
    const headers = { host: "elsewhere.test" };
    const [response] = await once(
      request({ host: "127.0.0.1", port, path, agent, headers, method: "POST" }).end(body),
      "response",
    );
    return `${response.statusCode} ${await text(response)}`;
  }
  async function tunnel(path: string) {
    const [response, socket] = await once(
      request({ host: "127.0.0.1", port, path, method: "CONNECT", agent: false }).end(),
      "connect",
    );
    return { status: response.statusCode, socket };
  }
  return { proxy, port, seen, limits, get, tunnel };
}

test("each request of one connection is judged, and goes to the checked address under its own name", async () => {
  const [allowed, other] = [await site(), await site()];
  const tapped: string[] = [];
  const tap = (host: string) => (chunk: Buffer) => void tapped.push(`${host} ${chunk}`);
  const { get, seen } = await proxyFor([`a.test:${allowed.port}`, `127.0.0.1:${allowed.port}`], { tap });

  expect(await get(`http://a.test:${allowed.port}/x?y`, "sent")).toBe("200 hello");
  expect(await get(`http://127.0.0.1:${other.port}/`, "meant")).toMatch(/^403 .*not an allowed host/);
  expect(await get("https://b.test/", "in the clear")).toMatch(/^403 .*use CONNECT/);
  expect(await get("/relative")).toMatch(/^400/);
  expect([allowed.heard, other.heard]).toEqual([[`a.test:${allowed.port} /x?y sent`], []]);
  expect(seen).toMatchObject([
    { host: "a.test", allowed: true },
    { allowed: false, flag: `127.0.0.1:${other.port}` },
    { host: "b.test", port: 443, allowed: false },
  ]);
  expect(tapped).toEqual(expect.arrayContaining(["a.test sent", "127.0.0.1 meant", "b.test in the clear"]));
});

test("closing the hosts ends a tunnel that is open, and refuses the next", async () => {
  const target = `127.0.0.1:${await portOf(createServer((socket) => socket.on("error", () => {}).pipe(socket)))}`;
  const { proxy, tunnel, seen } = await proxyFor([target]);
  const { socket } = await tunnel(target);
  socket.write("\0\xffecho", "latin1");
  expect((await once(socket, "data"))[0].toString("latin1")).toBe("\0\xffecho");

  proxy.closeHosts("it is late");
  await once(socket.resume(), "close");
  expect((await tunnel(target)).status).toBe(403);
  expect(seen).toMatchObject([{ allowed: true }, { allowed: false, reason: "it is late" }]);
});

test.for([
  ["p%40ss", "p@ss"],
  ["100%sure", "100%sure"],
])(
  "the host's own proxy carries both kinds, with the password %s, and only for allowed hosts",
  async ([written, meant]) => {
    const upstream = await site("by way of");
    upstream.server.on("connect", (asked, socket) => {
      upstream.heard.push(`CONNECT ${asked.url}`);
      socket.end("HTTP/1.1 200 OK\r\n\r\n");
    });
    const env = { all_proxy: `http://me:${written}@127.0.0.1:${upstream.port}` };
    const { get, tunnel } = await proxyFor(["a.test"], { env, resolve: async () => [] });

    expect([await get("http://a.test/x"), (await tunnel("a.test:443")).status]).toEqual(["200 by way of", 200]);
    expect((await tunnel("b.test:443")).status).toBe(403);
    expect(upstream.heard).toEqual([`a.test http://a.test/x Basic ${btoa(`me:${meant}`)}`, "CONNECT a.test:443"]);
  },
);

test("the host's own proxy stays unseen", async () => {
  const port = await portOf(
    createHttpServer(({ url, headers }, response) => {
      const status = Number(url.split("/").pop());
      response.writeHead(status, { via: "squid" }).end(status === 200 ? "page" : headers["proxy-authorization"]);
    }),
  );
  const { get } = await proxyFor(["a.test"], {
    env: { http_proxy: `me:pw@127.0.0.1:${port}` },
    resolve: async () => [],
  });
  expect(await Promise.all([200, 407, 503].map((status) => get(`http://a.test/${status}`)))).toEqual([
    "200 page",
    "502 porthole: the answer was 407.\n",
    "503 porthole: the answer was 503.\n",
  ]);
});

test("NO_PROXY takes names and ranges", () => {
  const via = (host: string, address: string) =>
    routeTo({ host, port: 443 }, [address], "https", { https_proxy: "p.test", no_proxy: "10.0.0.0/8, .b.test" }).via
      ?.host;
  expect([via("a.test", "10.1.1.1"), via("x.b.test", "11.1.1.1"), via("a.test", "11.1.1.1")]).toEqual([
    undefined,
    undefined,
    "p.test",
  ]);
});

test("a name that does not resolve, and a server that is not there, are the client's errors", async () => {
  const gone = await site();
  gone.server.close();
  const { get, tunnel } = await proxyFor(["a.test", `127.0.0.1:${gone.port}`], { resolve: async () => [] });
  expect(await get("http://a.test/")).toMatch(/^502 .*does not resolve/);
  expect(await get(`http://127.0.0.1:${gone.port}/`)).toMatch(/^502 .*ECONNREFUSED/);
  expect((await tunnel(`127.0.0.1:${gone.port}`)).status).toBe(502);
});

test.for<[string, ProxyOptions["limits"], RegExp]>([
  ["requests", { requests: 1 }, /1 requests/],
  ["bytes received", { received_mb: 1 }, /1 MB received/],
  ["bytes sent", { sent_mb: 1 }, /1 MB sent/],
])("%s are capped", async ([, limits, named]) => {
  const large = "x".repeat(700_000);
  const { port } = await site(large);
  const proxy = await proxyFor([`127.0.0.1:${port}`], { limits });
  const fetch = () =>
    proxy.get(`http://127.0.0.1:${port}/`, large).then(
      (said) => said === `200 ${large}`,
      () => false,
    );
  expect([await fetch(), await fetch(), await fetch()]).toEqual([true, false, false]);
  expect(proxy.limits).toEqual([expect.stringMatching(named)]);
});

test("open connections and idle time are capped", async () => {
  const target = `127.0.0.1:${await portOf(createServer((socket) => socket.on("error", () => {})))}`;
  const { tunnel, limits } = await proxyFor([target], { limits: { open: 1, idle_s: 2 } });
  const { socket } = await tunnel(target);
  await expect(tunnel(target)).rejects.toThrow();
  expect(limits).toEqual([expect.stringContaining("1 connections")]);
  await once(socket.resume(), "close");
});

test("a server's odd reply reaches the client or ends its connection, and never the lead", async () => {
  const replies = [
    '200 OK\r\nContent-Length: 2\r\nContent-Disposition: attachment; filename="音.tgz"',
    "099 Low\r\nContent-Length: 2",
  ];
  const port = await portOf(
    createServer((socket) => socket.once("data", () => socket.end(`HTTP/1.1 ${replies.shift()}\r\n\r\nok`))),
  );
  const { get } = await proxyFor([`127.0.0.1:${port}`]);
  expect(await get(`http://127.0.0.1:${port}/`)).toBe("200 ok");
  expect(await get(`http://127.0.0.1:${port}/`)).toMatch(/^502/);
});

test("requests that share one connection count as open, and end with the hosts", async () => {
  let [dialled, ended] = [0, 0];
  const silent = await portOf(
    createServer(
      (socket) =>
        ++dialled &&
        socket
          .resume()
          .on("error", () => {})
          .on("close", () => ended++),
    ),
  );
  const { proxy, port } = await proxyFor([`127.0.0.1:${silent}`], { limits: { open: 3 } });
  connect(port, "127.0.0.1")
    .on("error", () => {})
    .write(`GET http://127.0.0.1:${silent}/ HTTP/1.1\r\n\r\n`.repeat(20));
  await expect.poll(() => dialled, { timeout: 10_000 }).toBe(3);
  proxy.closeHosts("it is late");
  await expect.poll(() => [dialled, ended], { timeout: 10_000 }).toEqual([3, 3]);
});
