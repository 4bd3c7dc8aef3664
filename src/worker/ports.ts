// Connections between the container's loopback and the lead. They are carried as they are: the lead reads them, and decides.
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Handlers, Link } from "./link.js";

const AS_IT_COMES = { allowHalfOpen: true, noDelay: true };

export function portOrders(link: Link): Handlers {
  const servers = new Map<string, Server>();
  return {
    async listen({ port, address }) {
      const server = createServer(AS_IT_COMES, (socket) => join(socket, link.connect(`${address}:${port}`)));
      await once(server.listen(port, address), "listening");
      // A connection that cannot be taken, for lack of descriptors, is its client's loss alone.
      servers.set(
        `${address}:${port}`,
        server.on("error", () => {}),
      );
    },
    "stop-listening": ({ port, address }) => void servers.get(`${address}:${port}`)?.close(),
    dial: ({ port, stream }) => join(connect({ port, host: "127.0.0.1", ...AS_IT_COMES }), link.accept(stream)),
  };
}

function join(socket: Socket, stream: Duplex): void {
  socket.on("error", () => {}).on("close", (hadError) => (hadError ? stream.destroy() : stream.end()));
  stream.on("close", () => socket.destroySoon());
  socket.pipe(stream).pipe(socket);
}
