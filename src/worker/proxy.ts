import { once } from "node:events";
import { createServer } from "node:net";
import { PROXY_PORT } from "../contract/protocol.js";
import type { Link } from "./link.js";

/** Carries each connection to the lead as it is. The lead reads it, and decides. */
export async function serveProxy(link: Link): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    const stream = link.connect();
    socket.on("error", () => {}).on("close", (hadError) => (hadError ? stream.destroy() : stream.end()));
    stream.on("close", () => socket.destroySoon());
    socket.pipe(stream).pipe(socket);
  });
  await once(server.listen(PROXY_PORT, "127.0.0.1"), "listening");
}
