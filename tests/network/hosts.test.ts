// No name here is looked up, and nothing is dialled.
import { expect, test } from "vitest";
import { decide, parseAuthority, parseRule } from "../../src/network/hosts.js";
import { routeTo } from "../../src/network/upstream.js";

const PUBLIC = "203.0.113.7";

async function ask(flags: string[], target: string, ...addresses: string[]) {
  const lookedUp: string[] = [];
  const resolve = async (name: string) => lookedUp.push(name) && (addresses.length > 0 ? addresses : [PUBLIC]);
  const { host, port = 443 } = parseAuthority(target);
  const decision = await decide(flags.map(parseRule), { host, port }, resolve);
  return { ...decision, lookedUp };
}

test.for<[string, string, boolean]>([
  ["example.com", "EXAMPLE.com.", true],
  ["example.com", "example.com:80", true],
  ["example.com", "example.com:8080", false],
  ["example.com:8080", "example.com:8080", true],
  ["example.com:8080", "example.com", false],
  ["example.com", "a.example.com", false],
  ["*.example.com", "a.b.example.com", true],
  ["*.example.com", "example.com", false],
  ["*.example.com", "badexample.com", false],
  ["*.example.com", "example.com.evil.test", false],
  ["bücher.example", "xn--bcher-kva.example", true],
  ["127.0.0.1:81", "0x7f.1:81", true],
  ["example.com", "2130706433", false],
  ["[::1]:81", "[0:0::1]:81", true],
])("--allow-host %s, and %s: %s", async ([flag, target, allowed]) => {
  const decision = await ask([flag], target);
  expect(decision.allowed).toBe(allowed);
  if (!allowed) expect(decision.lookedUp).toEqual([]);
  if (!decision.allowed) expect((await ask([decision.flag], target)).allowed).toBe(true);
});

test.for([
  ...["127.0.0.2", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"],
  ...["::1", "::", "fe80::1", "fd00::1", "::ffff:127.0.0.1", "::ffff:a00:1", "64:ff9b::a00:1", "2002:a00:1::1"],
])("a name that leads to %s is refused, unless that address is allowed too", async (address) => {
  const refusal = await ask(["a.test"], "a.test", address);
  expect(refusal).toMatchObject({ allowed: false, reason: expect.stringContaining("not a public address") });
  expect(await ask(["a.test", refusal.flag], "a.test", address)).toMatchObject({ allowed: true });
});

test("only the public addresses of a name are used", async () => {
  const found = ["10.0.0.1", PUBLIC, "2001:db8::1", "64:ff9b::cb00:7107"];
  expect(await ask(["a.test"], "a.test", ...found)).toMatchObject({ addresses: found.slice(1) });
});

test.for(["", "*", "https://a.test", "a.test/path", "a b", "a.test:0", "a.test:70000", "*.1.2.3.4", "$(id).test"])(
  "--allow-host %j is an error",
  (flag) => expect(() => parseRule(flag)).toThrow("does not name a host"),
);

test.for<[NodeJS.ProcessEnv, string | undefined]>([
  [{}, undefined],
  [{ HTTPS_PROXY: "proxy.test:3128" }, "proxy.test:3128"],
  [{ http_proxy: "http://proxy.test" }, undefined],
  [{ all_proxy: "http://proxy.test", no_proxy: "other.test, a.test:80" }, "proxy.test"],
  [{ https_proxy: "http://proxy.test", NO_PROXY: "other.test, .a.test" }, undefined],
  [{ https_proxy: "http://proxy.test", no_proxy: "*" }, undefined],
])("with %j, a tunnel goes by way of %s", ([env, via]) => {
  expect(routeTo({ host: "www.a.test", port: 443 }, [PUBLIC], "https", env).via?.host).toBe(via);
});
