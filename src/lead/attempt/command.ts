// Serves a worker that runs a command: its input, its output, and what its exit code means.

import { isUtf8 } from "node:buffer";
import { Readable, type Writable } from "node:stream";
import type { Budget, CommandContract } from "../../contract/contract.js";
import type { SoftLimit } from "../../contract/frames.js";
import { parseJson } from "../../contract/json.js";
import { MAX_ANSWER_BYTES } from "../../contract/protocol.js";
import type { Effects, Fault } from "../../contract/result.js";
import { tellingLines } from "../../material/excerpt.js";
import { redact } from "../../material/redact.js";
import type { Answer } from "../../validator/validate.js";
import type { Watch } from "../../watch/watch.js";
import { Capture } from "../../workspace/capture.js";
import type { Channel } from "../../workspace/channel.js";
import type { Hosts } from "../../workspace/hosts.js";

/** The record keeps this much of the start of each output, and of its end. */
const KEPT_BYTES = 256 * 1024;
/** An output that is parsed, and the log of a command with no workspace. */
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

const EXIT_CODES: Partial<Record<Fault["failure"], number>> = { timeout: 124, "out-of-memory": 137 };

type Output = "stdout" | "stderr";

interface CommandIo extends Partial<Record<Output, Writable>> {
  stdin: Readable | string;
  onOutput(stream: Output, data: Buffer): void;
  warn(message: string): void;
  watch?: Watch;
  hosts?: Hosts;
}

interface Ran {
  ending: Answer | Fault;
  command: NonNullable<Effects["command"]>;
}

interface Exited {
  code: number;
  hit: SoftLimit[];
}

export async function serveCommand(channel: Channel, contract: CommandContract, io: CommandIo): Promise<Ran> {
  // In a workspace, text is the user's to read, however long it is. Any other stdout is an answer, and must be whole.
  const isAnswer = contract.output !== undefined || !contract.workspace;
  const maxAnswerBytes = contract.output ? MAX_OUTPUT_BYTES : MAX_ANSWER_BYTES;
  const limits = {
    stdout: isAnswer ? maxAnswerBytes : Infinity,
    stderr: contract.workspace ? Infinity : MAX_OUTPUT_BYTES,
  };
  const kept = { stdout: new Capture(KEPT_BYTES, KEPT_BYTES), stderr: new Capture(KEPT_BYTES, KEPT_BYTES) };
  const answer = new Capture(maxAnswerBytes, 0);

  function follow(stream: Readable, name: Output): void {
    stream.on("data", (data: Buffer) => {
      io.onOutput(name, data);
      if (isAnswer && name === "stdout") answer.add(data);
      if (kept[name].add(data) <= limits[name]) return;
      channel.stop({ failure: "output-flood", reason: `the command's ${name} is longer than ${limits[name]} bytes` });
    });
    if (io.watch) stream.on("data", io.watch.tap(`its ${name}`));
    if (io[name]) pipeWhileRead(stream, io[name]);
  }

  if (io.watch) channel.send({ type: "plant", decoys: io.watch.decoys });
  io.hosts?.restoreDownloads();
  // The script's stdout is no part of the command's.
  const prepared = contract.prepare
    ? await runProgram(channel, contract.prepare, "", (stream) => follow(stream, "stderr"), io.watch)
    : undefined;
  const isPrepared = !prepared || ("code" in prepared && prepared.code === 0);
  if (prepared && isPrepared) await io.hosts?.endPreparation();
  const exited = isPrepared ? await runProgram(channel, contract.command, io.stdin, follow, io.watch) : prepared;

  const [stdout, stderr] = [kept.stdout, kept.stderr].map((output) => redact(output.bytes().toString()).text) as [
    string,
    string,
  ];
  if ("failure" in exited)
    return { ending: exited, command: { exit_code: EXIT_CODES[exited.failure] ?? null, stdout, stderr } };

  const command = { exit_code: exited.code, stdout, stderr };
  // A program that fills its disk often removes what it wrote before it exits.
  const wasFull = exited.code !== 0 && /no space left on device/i.test(stdout + stderr);
  for (const limit of new Set([...exited.hit, ...(wasFull ? ["scratch" as const] : [])])) {
    io.warn(`"${contract.worker}" ran into ${describeLimit(limit, contract.budget)}.`);
  }
  if (!isPrepared) return { command, ending: failed("prepare-failed", "the script that prepares it", command) };
  if (contract.exit_codes !== "any" && !contract.exit_codes.includes(exited.code))
    return { command, ending: failed("command-failed", "the command", command) };
  if (!isAnswer) return { command, ending: { text: stdout, cut_off: false } };
  if (!isUtf8(answer.bytes()))
    return { command, ending: { failure: "command-failed", reason: "the command's output is not valid UTF-8" } };
  const text = answer.bytes().toString();
  return { command, ending: { text: contract.workspace ? redactJson(text) : text, cut_off: false } };
}

/** Names a limit, and the flag and the job's field that raise it. */
export function describeLimit(limit: SoftLimit | "memory" | "time", budget: Budget): string {
  const [what, flag, field] = {
    memory: [`${budget.memory_mb} MB of memory`, "memory", "memory_mb"],
    time: [`${Math.ceil(budget.seconds)} s`, "timeout", "seconds"],
    processes: [`${budget.processes} processes and threads`, "processes", "processes"],
    scratch: [`${budget.scratch_mb} MB of new files`, "scratch", "scratch_mb"],
  }[limit];
  return `the limit of ${what} (raise it with --${flag}, or with budget.${field} in a job)`;
}

/** Resolves once all of the program's output has been taken. */
async function runProgram(
  channel: Channel,
  program: string[] | string,
  input: Readable | string,
  follow: (stream: Readable, name: Output) => void,
  watch: Watch | undefined,
): Promise<Exited | Fault> {
  const [stdin, stdout, stderr] = [channel.openStream(), channel.openStream(), channel.openStream()];
  const trace = watch && channel.openStream().on("data", (chunk: Buffer) => watch.trace(chunk));
  channel.send({ type: "run", program, stdin: stdin.id, stdout: stdout.id, stderr: stderr.id, trace: trace?.id });
  const source = typeof input === "string" ? Readable.from([Buffer.from(input)]) : input;
  const endInput = () => stdin.end();
  source.once("error", endInput).pipe(stdin).resume();
  const taken = [stdout, stderr, ...(trace ? [trace] : [])].map(
    (stream) => new Promise((done) => stream.once("end", done).once("close", done)),
  );
  follow(stdout, "stdout");
  follow(stderr, "stderr");

  const frame = await channel.next();
  source.off("error", endInput).unpipe(stdin);
  if (frame && frame.type !== "exited") channel.breach(`sent "${frame.type}" out of turn`);
  await Promise.all(taken);
  return frame?.type === "exited" && !channel.fault ? frame : channel.explainEnd();
}

/** When the reader has seen enough, as `head` has, the command finds its pipe closed. */
function pipeWhileRead(from: Readable, to: Writable): void {
  const hangUp = () => from.destroy();
  to.on("error", hangUp).on("close", hangUp);
  from.once("close", () => to.off("error", hangUp).off("close", hangUp)).pipe(to, { end: false });
  if (to.destroyed) hangUp();
}

function failed(failure: Fault["failure"], who: string, { exit_code, stdout, stderr }: Ran["command"]): Fault {
  const lines = tellingLines(stdout, stderr).join(" | ");
  return { failure, reason: `${who} exited with code ${exit_code}${lines && `: ${lines}`}` };
}

/** Each string is redacted by itself, so that the JSON stays whole. */
function redactJson(text: string): string {
  const json = parseJson(text);
  if ("problem" in json) return redact(text).text;
  return JSON.stringify(json.value, (_key, value) => (typeof value === "string" ? redact(value).text : value));
}
