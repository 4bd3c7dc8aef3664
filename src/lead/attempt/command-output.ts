import { isUtf8 } from "node:buffer";
import type { CommandContract } from "../../contract/contract.js";
import { parseJson } from "../../contract/json.js";
import { MAX_ANSWER_BYTES } from "../../contract/protocol.js";
import type { Fault } from "../../contract/result.js";
import { redact } from "../../material/redact.js";
import type { Answer } from "../../validator/validate.js";
import { Capture } from "../../workspace/capture.js";
import type { OutputName } from "../../workspace/command.js";
import { keptOutput, type Sandbox } from "../../workspace/sandbox.js";

/** An output that is parsed, and the log of a command with no workspace. */
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;

/** What a job's command prints: shown as it comes, kept for the record, and read as its answer. */
export class CommandOutput {
  readonly #kept = keptOutput();
  readonly #limits: Record<OutputName, number>;
  /** In a workspace, text is the user's to read, however long it is. Any other stdout is an answer, and must be whole. */
  readonly #whole: Capture | undefined;

  constructor(
    private readonly box: Sandbox,
    private readonly contract: CommandContract,
  ) {
    const answerBytes = contract.output ? MAX_OUTPUT_BYTES : contract.workspace ? Infinity : MAX_ANSWER_BYTES;
    this.#limits = { stdout: answerBytes, stderr: contract.workspace ? Infinity : MAX_OUTPUT_BYTES };
    this.#whole = answerBytes === Infinity ? undefined : new Capture(answerBytes, 0);
  }

  add(data: Buffer, stream: OutputName): void {
    const { scope, plan, channel } = this.box;
    const limit = this.#limits[stream];
    scope.emit({ type: "output", source: "worker", attempt_id: plan.id, stream, data });
    if (stream === "stdout") this.#whole?.add(data);
    if (this.#kept[stream].add(data) > limit)
      channel.stop({ failure: "output-flood", reason: `the command's ${stream} is longer than ${limit} bytes` });
  }

  redacted(): Record<OutputName, string> {
    const textOf = (stream: OutputName) => redact(this.#kept[stream].bytes().toString()).text;
    return { stdout: textOf("stdout"), stderr: textOf("stderr") };
  }

  /** `shown` is the redacted stdout. */
  answer(shown: string): Answer | Fault {
    const bytes = this.#whole?.bytes();
    if (!bytes) return { text: shown, cut_off: false };
    if (!isUtf8(bytes)) return { failure: "command-failed", reason: "the command's output is not valid UTF-8" };
    return { text: this.contract.workspace ? redactJson(bytes.toString()) : bytes.toString(), cut_off: false };
  }
}

/** Each string is redacted by itself, so that the JSON stays whole. */
function redactJson(text: string): string {
  const json = parseJson(text);
  if ("problem" in json) return redact(text).text;
  return JSON.stringify(json.value, (_key, value) => (typeof value === "string" ? redact(value).text : value));
}
