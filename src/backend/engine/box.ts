import { type Duplex, Writable } from "node:stream";
import type Docker from "dockerode";
import type { EmptyBox, Exit, FolderBox, StagedFile } from "../backend.js";
import { attach, type Engine, patience, remove } from "./client.js";
import type { Delivery } from "./delivery.js";
import { demux } from "./demux.js";
import { exitOf } from "./exit.js";
import type { Order } from "./hardening.js";
import { readBack } from "./readback.js";

export type EngineBox = EmptyBox & FolderBox;

/** A container that exists, and has not started. */
export interface Created {
  container: Docker.Container;
  warnings: string[];
  delivery: Delivery;
}

/** Starts the container, with its files if they are known. If that fails, nothing of it is left. */
export async function startBox(
  engine: Engine,
  order: Order,
  { container, warnings, delivery }: Created,
  files: readonly StagedFile[],
): Promise<EngineBox> {
  let socket: Duplex | undefined;
  let filling: Promise<void> | undefined;
  let destroyed: Promise<void> | undefined;
  const destroy = () => {
    destroyed ??= (async () => {
      // A worker ends with its connection, and an engine that is then removing it by itself cannot be waited for.
      if (!order.spec.removesItself) socket?.destroy();
      await Promise.allSettled([remove(container), filling]);
      socket?.destroy();
      await delivery.remove();
    })();
    return destroyed;
  };

  try {
    await delivery.fill(files);
    socket = await attach(engine.docker, container.id);
    const output = demux(socket);
    await container.start({ abortSignal: patience() });
    const applied = await container.inspect({ abortSignal: patience() });
    let exit: Promise<Exit> | undefined;
    return {
      id: container.id,
      mountsFolder: delivery.kind === "bind",
      stdin: inputOf(socket),
      ...output,
      ...readBack(engine, order, applied, warnings),
      fill(late) {
        filling = destroyed ? Promise.reject(new Error("the container is gone")) : delivery.fill(late);
        return filling;
      },
      exit: () => (exit ??= exitOf(engine, container)),
      destroy,
    };
  } catch (error) {
    await destroy();
    throw error;
  }
}

/** Writing to a container that has ended is no error: its `exit` says what happened. */
function inputOf(socket: Duplex): Writable {
  return new Writable({
    write: (chunk, _encoding, done) => (socket.writable ? socket.write(chunk, () => done()) : done()),
    final(done) {
      socket.end();
      done();
    },
  });
}
