// Each command runs below a small process of its own, which does what Node cannot. It adopts and reaps the command's
// orphans, so all that is below it is the command's. And it makes real pipes: Node gives a child sockets, and those
// cannot be opened as /dev/stdout, which many scripts do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants, openSync } from "node:fs";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ownProgram } from "../contract/runtime.js";
import { killBelow, MARK, waitStatusOf } from "./processes.js";

/** The numbers of the system calls. */
const PRCTL: Record<string, number> = { x64: 157, arm64: 167, riscv64: 167, ppc64: 171, s390x: 172, arm: 172 };
const WAITID: Record<string, number> = { x64: 247, arm64: 95, riscv64: 95, ppc64: 272, s390x: 281, arm: 280 };

const KILL_ROUNDS = 100;
const POLL_MS = 20;

/** Only the interpreter is at hand, with none of its modules. It prints its pipes, the command's id, and its wait status. */
const SCRIPT = String.raw`
  my ($prctl, $waitid, $traced) = map { $_ + 0 } @ARGV;
  my ($SET_DUMPABLE, $SET_CHILD_SUBREAPER, $ENOENT) = (4, 36, 2);
  my ($WEXITED, $WNOWAIT, $CLD_EXITED) = (4, 0x1000000, 1);
  my @signals = qw(HUP INT QUIT TERM USR1 USR2 PIPE ALRM);
  @SIG{@signals} = ("IGNORE") x @signals;
  ($0, $|) = ("porthole-reaper", 1);
  my @mark = syscall($prctl, $SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0 ? () : (${MARK} => $$);

  pipe(my $stdin, my $to_stdin) && pipe(my $from_stdout, my $stdout) && pipe(my $from_stderr, my $stderr) or exit;
  print join(" ", map { fileno $_ } $to_stdin, $from_stdout, $from_stderr), "\n";
  my ($cwd, $count, @words) = split /\0/, do { local $/; <STDIN> }, -1;
  my @argv = splice @words, 0, $count;
  syscall $prctl, $SET_DUMPABLE, 0, 0, 0, 0;

  my $command = fork // exit;
  if ($command == 0) {
    print "$$\n";
    open STDIN, "<&", $stdin; open STDOUT, ">&", $stdout; open STDERR, ">&", $stderr;
    setpgrp;
    # Where memory runs out, the kernel is to choose a command, and not the worker.
    syscall $prctl, $SET_DUMPABLE, 1, 0, 0, 0;
    if (open my $score, ">", "/proc/self/oom_score_adj") { print $score 1000 }
    @SIG{@signals} = ("DEFAULT") x @signals;
    %ENV = (@words, @mark);
    chdir $cwd and exec { $argv[0] } @argv;
    my $missing = $! == $ENOENT;
    print STDERR "$argv[0]: ", $missing ? "not found" : "cannot be run ($!)", "\n";
    exit($missing ? 127 : 126);
  }
  close $_ for $stdin, $to_stdin, $from_stdout, $stdout, $from_stderr, $stderr;
  if ($traced) { open my $trace, "<&=", 3; close $trace }
  # A status is told before it is reaped, so that it is not lost if the command kills this process.
  my $info = "\0" x 128;
  while (syscall($waitid, 0, 0, $info, $WEXITED | $WNOWAIT, 0) == 0) {
    my ($how, $ended, $status) = unpack "x8 i x![p] i x4 i", $info;
    print $how == $CLD_EXITED ? $status << 8 : $status, "\n" if $ended == $command;
    waitpid $ended, 0;
  }`;

export interface Launch {
  argv: readonly string[];
  cwd: string;
  env: Record<string, string>;
}

/** The worker's ends of a command's streams. None of them blocks. */
interface Pipes {
  stdin: number;
  stdout: number;
  stderr: number;
}

export class Reaper {
  /** Resolves when the last process of the command has ended. */
  readonly gone: Promise<unknown>;
  readonly #process;
  readonly #lines: AsyncIterator<string> | undefined;
  #isGone = false;

  /** A traced command gets a socket as descriptor 3. */
  constructor(isTraced: boolean) {
    const numbers = [PRCTL[process.arch], WAITID[process.arch], Number(isTraced)].map(String);
    const [loader = "", ...args] = [...ownProgram("perl"), "-e", SCRIPT, ...numbers];
    const stdio = ["pipe", "pipe", "ignore", ...(isTraced ? ["pipe" as const] : [])] as const;
    this.#process = spawn(loader, args, { env: {}, stdio: [...stdio], detached: true });
    this.gone = once(this.#process, "exit")
      .catch(() => {})
      .then(() => (this.#isGone = true));
    this.#process.stdin?.on("error", () => {});
    const { pid, stdout } = this.#process;
    this.#lines = pid && stdout ? createInterface(stdout)[Symbol.asyncIterator]() : undefined;
  }

  get trace(): Readable {
    return this.#process.stdio[3] as Readable;
  }

  /** Undefined, here and from `launch`, if the container has no room for another process. */
  async openPipes(): Promise<Pipes | undefined> {
    const [stdin, stdout, stderr] = (await this.#nextLine())?.split(" ") ?? [];
    if (stderr === undefined) return undefined;
    const open = (descriptor: unknown, access: number) =>
      openSync(`/proc/${this.#process.pid}/fd/${descriptor}`, access | constants.O_NONBLOCK);
    const { O_RDONLY, O_WRONLY } = constants;
    return { stdin: open(stdin, O_WRONLY), stdout: open(stdout, O_RDONLY), stderr: open(stderr, O_RDONLY) };
  }

  /** Gives the command's process id. */
  async launch({ argv, cwd, env }: Launch): Promise<number | undefined> {
    (this.#process.stdin as Writable).end([cwd, argv.length, ...argv, ...Object.entries(env).flat()].join("\0"));
    return Number(await this.#nextLine()) || undefined;
  }

  /** As a shell gives it: 128 plus the number of a signal. */
  async exitCodeOf(pid: number): Promise<number> {
    let status = Number((await this.#nextLine()) ?? Number.NaN);
    // A command that has killed its reaper, as `kill -9 -1` does, goes on as the worker's own child.
    for (; Number.isNaN(status); await sleep(POLL_MS)) status = waitStatusOf(pid) ?? Number.NaN;
    return status & 0x7f ? 128 + (status & 0x7f) : (status >> 8) & 0xff;
  }

  /** Kills every process of the command. It takes more than one round only for those that fork as fast as they can. */
  async kill(): Promise<void> {
    const { pid } = this.#process;
    for (let round = 0; pid !== undefined && round < KILL_ROUNDS; round++) {
      killBelow(pid);
      await Promise.race([this.gone, sleep(POLL_MS)]);
      if (this.#isGone) return;
    }
  }

  async #nextLine(): Promise<string | undefined> {
    return (await this.#lines?.next())?.value;
  }
}
