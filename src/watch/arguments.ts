// Reads the arguments of a system call, as `strace -y -xx` prints them.
import { posix } from "node:path";

const STRING = /"([\\x\da-f]*)"/g;
const DESCRIPTOR = /<([\\x\da-f]+)>/;
/** A path, with the folder that it starts from if the call names one: `AT_FDCWD</workspace>, "a.txt"`. */
const PATH = /(?:<([\\x\da-f]+)>(?:\(deleted\))?, )?"([\\x\da-f]*)"/g;

const MAX_PATH_CHARS = 4096;
const DNS_HEADER_BYTES = 12;

function bytesOf(hex: string): Buffer {
  return Buffer.from(hex.replaceAll("\\x", ""), "hex");
}

function pathOf(hex: string): string {
  return bytesOf(hex).toString("utf8", 0, MAX_PATH_CHARS);
}

export function stringsIn(args: string): Buffer[] {
  return [...args.matchAll(STRING)].map(([, hex = ""]) => bytesOf(hex));
}

/** What the first descriptor in `text` stands for: a real path, or a name such as `pipe:[123]`. */
export function descriptorIn(text: string): string | undefined {
  const hex = DESCRIPTOR.exec(text)?.[1];
  return hex === undefined ? undefined : pathOf(hex);
}

/** The call's first two strings, as absolute paths. */
export function pathsIn(args: string, cwd: string): string[] {
  const paths: string[] = [];
  for (const [, folder, path = ""] of args.matchAll(PATH)) {
    const whole = posix.resolve("/", folder ? pathOf(folder) : cwd, pathOf(path));
    if (paths.push(whole.replace(/^\/proc\/[\w-]+\/root(?=\/)/, "").slice(0, MAX_PATH_CHARS)) === 2) break;
  }
  return paths;
}

export type Address = { host: string; port: number } | { socket: string };

export function addressIn(args: string): Address | undefined {
  const socket = /sun_path=(@?)"([\\x\da-f]*)"/.exec(args);
  if (socket) return { socket: socket[1] + pathOf(socket[2] ?? "") };
  const port = /sin6?_port=htons\((\d{1,5})\)/.exec(args)?.[1];
  const host = /(?:inet_addr\(|inet_pton\(AF_INET6, )"([\\x\da-f]*)"/.exec(args)?.[1];
  return port && host ? { host: pathOf(host).slice(0, 45), port: Number(port) } : undefined;
}

/** The name that a DNS query asks for, if that is what these bytes are. */
export function queriedName(packet: Buffer): string | undefined {
  // A query, with one question and no answers.
  if (packet.length <= DNS_HEADER_BYTES || (packet.readUInt8(2) & 0xf8) !== 0) return undefined;
  if (packet.readUInt32BE(4) !== 0x1_0000 || packet.readUInt16BE(8) !== 0) return undefined;
  const labels: string[] = [];
  let at = DNS_HEADER_BYTES;
  for (let length = packet[at]; length; length = packet[at]) {
    if (length > 63) return undefined;
    labels.push(packet.toString("latin1", at + 1, at + 1 + length));
    at += 1 + length;
  }
  const hasTypeAndClass = at + 5 <= packet.length;
  return hasTypeAndClass && labels.length > 0 ? labels.join(".") : undefined;
}
