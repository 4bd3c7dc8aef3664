// Node gives a child sockets for its three streams, and a socket cannot be opened as /dev/stdout, which many scripts
// do. Node cannot make a pipe either, but a shell makes one for each here-document, and /proc hands out its two ends.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { ownProgram } from "../contract/runtime.js";

const HOLD_PIPES = "exec 3<<E 4<<E 5<<E\nE\nE\nE\necho; read _";

interface Pipe {
  read: number;
  write: number;
}

export async function threePipes(): Promise<[Pipe, Pipe, Pipe]> {
  const [loader = "", ...args] = ownProgram("sh");
  const shell = spawn(loader, [...args, "-c", HOLD_PIPES], { stdio: ["pipe", "pipe", "inherit"] });
  await once(shell.stdout, "readable");
  const endsOf = (descriptor: number) => {
    const path = `/proc/${shell.pid}/fd/${descriptor}`;
    return { read: openSync(path, "r"), write: openSync(path, "w") };
  };
  const pipes: [Pipe, Pipe, Pipe] = [endsOf(3), endsOf(4), endsOf(5)];
  shell.stdin.end();
  await once(shell, "exit");
  return pipes;
}
