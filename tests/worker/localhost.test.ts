import { createSocket } from "node:dgram";
import { Resolver } from "node:dns/promises";
import { once } from "node:events";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { replyTo } from "../../src/worker/localhost.js";

test("a real resolver learns the container's own names, and no other", async () => {
  const server = createSocket("udp4").bind(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  server.on("message", (query, { port }) => server.send(replyTo(query, ["localhost"]) ?? "", port, "127.0.0.1"));
  await once(server, "listening");
  const resolver = new Resolver();
  resolver.setServers([`127.0.0.1:${server.address().port}`]);

  expect(await resolver.resolve4("LocalHost")).toEqual(["127.0.0.1"]);
  await expect(resolver.resolve6("localhost")).rejects.toMatchObject({ code: "ENODATA" });
  await expect(resolver.resolve4("other.test")).rejects.toMatchObject({ code: "ENOTFOUND" });
});

test("no packet makes the worker throw", () => {
  const packets = fc.uint8Array({ max: 12, maxLength: 40, size: "max" });
  const survives = fc.property(packets, (bytes) => void replyTo(Buffer.from(bytes), [""]));
  fc.assert(survives, { seed: 1, numRuns: 500 });
});
