import { expect, it } from "vitest";
import { namedServers, parseEndpoint, parseOpenaiBase } from "../../src/models/address.js";
import { cloudComplaint } from "../../src/models/cloud.js";

it.each([
  ["gpu", "http://gpu:11434"],
  ["gpu:80", "http://gpu"],
  ["0.0.0.0", "http://127.0.0.1:11434"],
  [":9000", "http://127.0.0.1:9000"],
  ["[::]:9000", "http://[::1]:9000"],
  ["https://gpu.example/ollama/", "https://gpu.example/ollama"],
])("reads the address %s as %s", (text, url) => {
  expect(parseEndpoint(text)).toBe(url);
});

it.each([
  ["127.0.0.1:8080", "http://127.0.0.1:8080/v1"],
  ["http://gpu:8000/v1/", "http://gpu:8000/v1"],
  ["http://gpu:8000/v1/chat/completions", "http://gpu:8000/v1"],
  ["http://localhost:12434/engines/v1", "http://localhost:12434/engines/v1"],
])("reads the OpenAI-style base %s as %s", (text, url) => {
  expect(parseOpenaiBase(text)).toBe(url);
});

it("refuses a key in an address, and does not repeat it", () => {
  expect(() => parseOpenaiBase("http://gpu/v1?key=made-up")).toThrow('"http://gpu/v1?…" is not the base address');
});

it("takes OLLAMA_HOST only when no server is named, and gives Ollama no key", () => {
  const env = { OLLAMA_HOST: "usual", OPENAI_API_KEY: "made-up" };
  expect(namedServers({}, env)).toEqual([{ api: "ollama", url: "http://usual:11434" }]);
  expect(namedServers({ openai: ["b"] }, env).map(({ url }) => url)).toEqual(["http://b/v1"]);
  expect(namedServers({ ollama: ["a"], openai: ["b"] }, env).map(({ api }) => api)).toEqual(["ollama", "openai"]);
});

it.each([
  ["https://api.openai.com", undefined, "always"],
  ["http://api.openai.com", undefined, undefined],
  ["https://api.openai.com.other.example", undefined, undefined],
  ["https://other.example", undefined, undefined],
  ["http://gpu:8000", undefined, undefined],
  ["http://localhost:8080", undefined, "when-asked"],
  ["https://other.example/api/v1", "https://other.example/api/v1/", "always"],
  ["http://other.example", "https://other.example", undefined],
  ["https://api.openai.com", "https://other.example", undefined],
])("sends %s, with OPENAI_BASE_URL %s, the key: %s", (url, OPENAI_BASE_URL, sent) => {
  const [{ key }] = namedServers({ openai: [url] }, { OPENAI_BASE_URL, OPENAI_API_KEY: "made-up\n" });
  expect(key).toEqual(sent && { secret: "made-up", sent });
});

it.each([
  [["127.0.0.1", "::1"], undefined],
  [["10.1.2.3", "192.168.0.9", "172.31.0.1", "fd12::1"], undefined],
  [["203.0.113.7"], "is not on this machine or a private network"],
  [["10.1.2.3", "2001:db8::1"], "is not on this machine or a private network"],
  [[], "has a name that does not resolve"],
])("judges a server whose name resolves to %j", async (addresses, why) => {
  const complaint = await cloudComplaint({ api: "openai", url: "http://me:secret@gpu/v1" }, async () => addresses);
  expect(complaint).toBe(why && `http://gpu/v1 ${why}, so it counts as a cloud`);
});
