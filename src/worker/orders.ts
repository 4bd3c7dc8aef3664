// What the worker does for each of the lead's frames, once it has its slice.
import type { LeadFrame } from "../contract/frames.js";
import { pack, unpack } from "./archive.js";
import type { ChangeWatch } from "./changes.js";
import type { Command } from "./command.js";
import type { Commands } from "./commands.js";
import { receiveFile, sendFile } from "./files.js";
import { impersonate } from "./impostor.js";
import { addTree } from "./late-tree.js";
import type { Handlers, Link } from "./link.js";
import { openFiles, SLICE } from "./mount.js";

export function commandOrders(link: Link, commands: Commands): Handlers {
  const running = new Map<number, Command>();
  return {
    async run(order) {
      const { stdin, stdout, stderr, trace } = order.streams;
      const stdio = {
        stdin: stdin === undefined ? undefined : link.accept(stdin),
        stdout: link.acceptOutput(stdout),
        stderr: link.acceptOutput(stderr),
        trace: trace === undefined ? undefined : link.acceptOutput(trace),
      };
      let command: Command;
      try {
        command = commands.start(order, stdio);
      } catch (error) {
        // The lead waits for the end of every trace before it takes the changes.
        stdio.trace?.end();
        throw error;
      }
      running.set(order.command, command);
      return { exit: await command.exit.finally(() => running.delete(order.command)) };
    },
    kill: ({ command }) => running.get(command)?.kill(),
    "kill-all": () => commands.killAll(),
    "set-env": ({ env }) => commands.setEnv(env),
  };
}

export function fileOrders(link: Link, folders: readonly string[], changes: ChangeWatch): Handlers {
  // One at a time, so that a list of changes never holds half of a write.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Stream extends { destroy(): void }>(stream: Stream, work: (stream: Stream) => Promise<void>) => {
    const mine = last.then(() => work(stream));
    last = mine.catch(() => stream.destroy());
    return mine;
  };
  return {
    read: ({ path, stream }) => inTurn(link.acceptOutput(stream), (to) => sendFile(path, folders, to)),
    write: (order) => inTurn(link.accept(order.stream), (from) => receiveFile(order, folders, from)),
    "send-changes": ({ stream, with_bytes }) =>
      inTurn(link.acceptOutput(stream), (to) => changes.send(to, { withBytes: with_bytes })),
    // These four come before the first command, when nothing else is under way.
    "add-tree": (order) => inTurn(link.accept(order.stream), (from) => addTree(from, order, changes)),
    overlook: async ({ paths }) => changes.overlook(paths),
    async settle({ whole, stream }) {
      if (stream === undefined) await changes.settle(whole);
      else await inTurn(link.acceptOutput(stream), async (to) => pack(await changes.settle(whole), to));
    },
    unpack: (order) =>
      unpack(typeof order.from === "string" ? `${SLICE}/${order.from}` : link.accept(order.from), order),
  };
}

/** `mounted` holds the windows' bytes. A worker with a workspace has none, and lives on to give its changes back. */
export function modelOrders(
  link: Link,
  commands: Commands,
  { attempt_id, files }: Extract<LeadFrame, { type: "task" }>,
  mounted?: ReadonlyMap<string, Buffer>,
): Handlers {
  return {
    async think(work) {
      const { think } = await import("./loop.js");
      const ending = await think(work, { files: openFiles(files, mounted), commands, link });
      link.send("failure" in ending ? ending : { type: "answer", attempt_id, ...ending });
      if ("failure" in ending || mounted) link.close("failure" in ending ? 1 : 0);
    },
    impersonate: async ({ argv }) => link.close(await impersonate(link, argv, attempt_id)),
  };
}
