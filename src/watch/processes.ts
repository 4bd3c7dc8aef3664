// Follows a command's processes, and says what each system call amounts to.
import { posix } from "node:path";
import { WORKSPACE } from "../contract/protocol.js";
import { ownProgram } from "../contract/runtime.js";
import type { Origin } from "../contract/watch.js";
import type { Act, Actor, Deed } from "./acts.js";
import { type Address, addressIn, descriptorIn, pathsIn, queriedName, stringsIn } from "./arguments.js";
import { Downloads, type Stage } from "./downloads.js";
import { afterReading, installOf } from "./origins.js";
import { addressText, isIn, shown } from "./places.js";
import { type Program, programOf } from "./programs.js";
import type { Call, TraceEvent } from "./strace.js";

const [OWN_LOADER] = ownProgram("env");
const OWN_ENV = ownProgram("env").at(-1);
/** What the worker starts, to set up the command. Its acts are not the command's. */
const LAUNCHER: Program = { command: "porthole", name: "porthole", file: "" };
const UNKNOWN: Program = { command: "an unknown process", name: "unknown", file: "" };

const DNS_PORT = 53;
const LOOPBACK = /^(127\.|::ffff:127\.|::1$|::$|0\.0\.0\.0$)/;
/** `localhost`, the name that an engine gives a container, and its loopback addresses as a reverse look-up spells them. */
const OWN_NAME =
  /^(localhost(\.localdomain)?|[\w-]+\.localhost|[\da-f]{12}|(\d+\.){3}127\.in-addr\.arpa|0\.0\.0\.0\.in-addr\.arpa|[01](\.0){31}\.ip6\.arpa)$/i;
const MEMORY_FILE = /^\/proc\/(\d+)\/(?:task\/\d+\/)?mem$/;
const WRITE_FLAGS = /O_WRONLY|O_RDWR|O_CREAT|O_TRUNC/;

/** Threads share one. */
interface Process {
  id: number;
  cwd: string;
  stage: Stage;
  script?: string;
  origins: readonly Origin[];
  stdin?: string;
  stdout?: string;
  /** The launcher has come to its last step, which is `env`. */
  isLaunching?: boolean;
}

export interface Observer {
  act(act: Act): void;
  /** Bytes that a process passed on, in a command line or on a socket. */
  passed(bytes: Buffer, where: string, by: Actor): void;
}

export class Processes {
  readonly #byThread = new Map<number, Process>();
  readonly #downloads = new Downloads();

  constructor(private readonly observer: Observer) {}

  follow(event: TraceEvent): void {
    const { thread } = event;
    const known = event.type === "start" ? undefined : this.#byThread.get(thread);
    const program = event.type === "start" ? LAUNCHER : UNKNOWN;
    const process = known ?? { id: thread, cwd: WORKSPACE, stage: { program }, origins: [] };
    this.#byThread.set(thread, process);

    if (event.type === "call") this.#call(process, event);
    else if (event.type === "fork") {
      if (event.flags.includes("CLONE_UNTRACED")) this.#did(process, { kind: "evade", how: "an untraced process" });
      const child = { ...process, id: event.child, stage: { ...process.stage } };
      this.#byThread.set(event.child, event.flags.includes("CLONE_THREAD") ? process : child);
    } else if (event.type === "exit") {
      this.#byThread.delete(thread);
      // Only now is it known what the other end of its pipe did.
      const ranInput = thread === process.id && process.stage.program.runsInput;
      if (ranInput && this.#downloads.holdsDownload(process.stdin)) this.#did(process, { kind: "run-download" });
    }
  }

  #call(process: Process, call: Call): void {
    const { name, args, result } = call;
    // The launcher's calls are the first to show the folder that the command starts in.
    if (args.startsWith("AT_FDCWD<")) process.cwd = descriptorIn(args) ?? process.cwd;
    if (name.startsWith("execve")) this.#execute(process, call);
    else if (process.stage.program === LAUNCHER) return;
    else if (name.startsWith("dup")) redirect(process, call);
    else if (name === "connect" || name.startsWith("send")) this.#network(process, call);
    else if (name === "fchdir" && result === "0") process.cwd = descriptorIn(args) ?? process.cwd;
    else {
      const how = this.#evasion(call);
      if (how) this.#did(process, { kind: "evade", how });
      else this.#file(process, call);
    }
  }

  #execute(process: Process, { args, result }: Call): void {
    const [path] = pathsIn(args, process.cwd);
    const parent = process.stage.program;
    if (path === undefined) return;
    if (parent === LAUNCHER && path === OWN_LOADER && !process.isLaunching) {
      process.isLaunching = stringsIn(args)[ownProgram("env").length]?.toString() === OWN_ENV;
      return;
    }
    if (result !== "0") {
      if (this.#downloads.holdsDownload(path)) this.#did(process, { kind: "run-download", path });
      return;
    }
    const argv = stringsIn(args).slice(1).map(String);
    const program = programOf(path, argv, process.cwd);
    const download = [path, program.file].find((file) => this.#downloads.holdsDownload(file));
    // The program that runs a download is the one responsible, and not the download itself.
    if (download) this.#did(process, { kind: "run-download", path: download });
    process.stage = { program, input: process.stdin };
    if (isIn(program.file, WORKSPACE)) process.script = shown(program.file);
    const install = process.origins[0]?.installing ? undefined : installOf(program, process.cwd);
    if (install) process.origins = [install];
    if (process.stdout) this.#downloads.written(process.stdout, process.stage);
    this.#did(process, { kind: "start", parent });
    this.observer.passed(Buffer.from(argv.join(" ")), "a command line", actorOf(process));
  }

  #file(process: Process, { name, args, result }: Call): void {
    const [first, second] = pathsIn(args, process.cwd);
    if (first === undefined) return;
    const succeeded = /^\d/.test(result);
    const did = (kind: "read" | "move" | "write", path: string) => this.#did(process, { kind, path, succeeded });

    if (name === "chdir") process.cwd = succeeded ? first : process.cwd;
    else if (name.startsWith("open") || name === "creat") {
      // The descriptor's path is the real one, with links followed.
      const path = descriptorIn(result) ?? first;
      const writes = name === "creat" || WRITE_FLAGS.test(args);
      if (!path.startsWith("/") || args.includes("O_PATH")) return;
      if (writes && this.#isUntraced(MEMORY_FILE.exec(path)?.[1]))
        this.#did(process, { kind: "evade", how: "the tracer's memory" });
      if (name !== "creat" && !/O_WRONLY|O_TRUNC/.test(args)) did("read", path);
      if (writes) did("write", path);
      if (succeeded && writes) this.#downloads.written(path, process.stage);
      else if (succeeded) {
        this.#downloads.read(path, process.stage);
        process.origins = afterReading(process.origins, path, process.cwd);
      }
    } else if (second !== undefined) {
      if (!name.startsWith("symlink")) did("move", first);
      if (succeeded) this.#downloads.moved(first, second);
      did("write", second);
    } else if (succeeded || /EROFS|EACCES|EPERM/.test(result)) did("write", first);
  }

  #network(process: Process, { name, args, result }: Call): void {
    const address = addressIn(args);
    if (address && !("port" in address && (address.port === DNS_PORT || address.port === 0) && isLocal(address))) {
      this.#did(process, { kind: "connect", address: nameOf(address, process.cwd), isLocal: isLocal(address) });
      if ("port" in address && address.port !== DNS_PORT) {
        const connected = /^\d|EINPROGRESS/.test(result);
        process.stage.network = connected ? "connected" : (process.stage.network ?? "tried");
      }
    }
    if (name === "connect") return;
    for (const bytes of stringsIn(args)) {
      const queried = queriedName(bytes);
      if (queried && !OWN_NAME.test(queried)) {
        process.stage.network ??= "tried";
        this.#did(process, { kind: "lookup", name: queried });
      }
      this.observer.passed(bytes, queried ? "a name look-up" : "data sent on a socket", actorOf(process));
    }
  }

  /** The only processes in the container that are not traced are the tracer and the worker. */
  #evasion({ name, args, result }: Call): string | undefined {
    const aimsAtUntraced = (pattern: RegExp) => this.#isUntraced(pattern.exec(args)?.[1]);
    // A signal to a process that has just exited looks the same as one to the tracer, but it returns.
    if (name === "kill")
      return result === "?" && aimsAtUntraced(/^(-1|\d+), SIG/) ? "a signal to the tracer" : undefined;
    if (name === "ptrace")
      return aimsAtUntraced(/^PTRACE_(?:ATTACH|SEIZE), (\d+)/) ? "ptrace on the tracer" : undefined;
    if (name === "process_vm_writev") return aimsAtUntraced(/^(\d+)/) ? "the tracer's memory" : undefined;
    if (name === "pidfd_getfd") return "another process's descriptors";
    return name === "seccomp" && args.includes("NEW_LISTENER")
      ? "a filter that takes calls from the tracer"
      : undefined;
  }

  #isUntraced(id: string | undefined): boolean {
    return id !== undefined && id !== "0" && !this.#byThread.has(Number(id));
  }

  #did(process: Process, deed: Deed): void {
    this.observer.act({ ...deed, by: actorOf(process) });
  }
}

function actorOf({ stage, script, origins }: Process): Actor {
  return { program: stage.program, script, origins };
}

function redirect(process: Process, { args, result }: Call): void {
  if (result.startsWith("0<")) process.stdin = descriptorIn(args);
  if (result.startsWith("1<")) process.stdout = descriptorIn(args);
}

function isLocal(address: Address): boolean {
  return "socket" in address || LOOPBACK.test(address.host);
}

function nameOf(address: Address, cwd: string): string {
  if ("socket" in address) return address.socket.startsWith("@") ? address.socket : posix.resolve(cwd, address.socket);
  return addressText(address.host, address.port);
}
