// The lead's channel and the worker's link, joined by pipes in this process.
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import type { Box } from "../../src/backend/backend.js";
import { Commands } from "../../src/worker/commands.js";
import { Link } from "../../src/worker/link.js";
import { commandOrders } from "../../src/worker/orders.js";
import { Channel } from "../../src/workspace/channel.js";
import { runCommand } from "../../src/workspace/command.js";

const confinement = {
  ...{ uid: 65532, has_capabilities: false, can_gain_privileges: false, can_dump_core: false },
  ...{ root_writable: false, slice_writable: false, interfaces: ["lo"], environment: [] },
  ...{ scratch_bytes: 1, memory_bytes: 1, cpus: 1, processes: 1, open_files: 1 },
};

async function joined(exit = (_code: number) => {}) {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const link = new Link({ stdin, stdout, exit });
  link.serve({ hello: () => link.send({ type: "ready", confinement }) });
  const box: Box = {
    ...{ id: "box", stdin, stdout, stderr, settings: {}, gaps: [] },
    exit: async () => ({ cause: "exited", code: 0 }),
    destroy: async () => {},
  };
  const channel = await Channel.open(box, new AbortController().signal);
  onTestFinished(() => channel.destroy());
  return { channel, link, stdout };
}

it("keeps the worker until the lead has its last words, which an engine may drop with the container", async () => {
  const codes: number[] = [];
  const { channel, link, stdout } = await joined((code) => codes.push(code));
  stdout.pause();
  link.send({ type: "mounted", sha256: "last" });
  link.close(1);
  await sleep(50);
  expect(codes).toEqual([]);
  stdout.resume();
  expect(await channel.next()).toMatchObject({ sha256: "last" });
  await expect.poll(() => codes).toEqual([1]);
});

it("leaves a port with its first taker until that gives it up", async () => {
  const { channel, link } = await joined();
  const takers: string[] = [];
  const take = (name: string) =>
    channel.route(80, "127.0.0.1", (connection) => {
      takers.push(name);
      connection.destroy();
    });
  const connect = () => once(link.connect("127.0.0.1:80").resume(), "close");
  const giveUp = take("first");
  const giveUpSecond = take("second");
  await connect();
  giveUpSecond();
  await connect();
  giveUp();
  take("third");
  await connect();
  expect(takers).toEqual(["first", "first", "third"]);
});

it("ends the trace of a command that cannot start", async () => {
  const { channel, link } = await joined();
  link.serve(commandOrders(link, new Commands({ cwd: import.meta.dirname, env: {}, writable: [] })));
  const trace = channel.openStream().resume();
  const ended = once(trace, "end");
  const running = runCommand(channel, { command: 1, program: ["true"], trace: trace.id }, { cwd: "absent" });
  await expect(running).rejects.toThrow("there is no folder");
  await ended;
});

it("lets a command run whose time is more than a timer holds", async () => {
  const { channel, link } = await joined();
  link.serve({
    kill: () => {},
    async run({ streams }) {
      for (const id of [streams.stdout, streams.stderr]) link.acceptOutput(id).end();
      return sleep(20, { exit: { code: 0, hit: [] } });
    },
  });
  const end = await runCommand(channel, { command: 1, program: ["true"] }, { timeoutSeconds: Infinity });
  expect(end).toEqual({ exit_code: 0, hit: [] });
});
