// Docker starts a container much sooner if its network is disabled, but then leaves /etc/hosts and /etc/resolv.conf empty.
// Every resolver goes on to ask 127.0.0.1, so a name server there makes `localhost` work on any image.
import { statSync } from "node:fs";
import { hostname } from "node:os";

const HEADER_BYTES = 12;
const TYPE_A = 1;
const NO_SUCH_NAME = 3;

/** The question's own name, type A, class IN, good for an hour, 127.0.0.1. */
const LOOPBACK_RECORD = Buffer.from([0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0x0e, 0x10, 0, 4, 127, 0, 0, 1]);

/** Does nothing where either file is filled, as it is in every container that has a network. */
export async function serveLocalhost(): Promise<void> {
  if (["/etc/hosts", "/etc/resolv.conf"].some((path) => statSync(path, { throwIfNoEntry: false })?.size)) return;
  const { createSocket } = await import("node:dgram");
  const socket = createSocket("udp4").unref();
  socket.on("message", (query, { port, address }) => {
    const reply = replyTo(query, ["localhost", hostname().toLowerCase()]);
    if (reply && port > 0) socket.send(reply, port, address);
  });
  // Only a command that needs the name is worse off if this fails, and it will say so.
  await new Promise<unknown>((resolve) => socket.on("error", resolve).bind(53, "127.0.0.1", () => resolve(null)));
}

/** Gives nothing for a packet that holds no whole question. */
export function replyTo(query: Buffer, ownNames: readonly string[]): Buffer | undefined {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length = query[at]; length; length = query[at]) {
    labels.push(query.toString("latin1", at + 1, at + 1 + length).toLowerCase());
    at += 1 + length;
  }
  // The name's closing zero, then its type and its class.
  const end = at + 5;
  if (end > query.length) return undefined;

  const known = ownNames.includes(labels.join("."));
  const records = known && query.readUInt16BE(at + 1) === TYPE_A ? [LOOPBACK_RECORD] : [];
  const flags = [0x85, 0x80 | (known ? 0 : NO_SUCH_NAME)];
  const counts = [0, 1, 0, records.length, 0, 0, 0, 0];
  const header = Buffer.from([...query.subarray(0, 2), ...flags, ...counts]);
  return Buffer.concat([header, query.subarray(HEADER_BYTES, end), ...records]);
}
