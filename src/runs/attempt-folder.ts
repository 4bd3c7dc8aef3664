import type { Prompt } from "../contract/frames.js";
import type { Attempt } from "../contract/result.js";
import type { NamedWindow, Staging } from "../material/stage.js";
import type { Standard } from "../validator/checks.js";
import type { Answer } from "../validator/validate.js";
import { type Folder, pretty } from "./folder.js";

/** contract.json: with the files in window/, all that the worker was given and was judged by. */
export interface StoredBriefing {
  slice_id: string;
  contract: Standard["contract"];
  /** Absent for a command. */
  prompt?: Prompt;
  told: readonly string[];
  windows: Omit<NamedWindow, "text">[];
}

/** verdict.json */
export interface StoredOutcome {
  attempt: Attempt;
  /** As the worker gave it. Absent if it gave none. */
  answer?: Answer;
  granted: NamedWindow[];
}

/** The record of one attempt: workers/<task id>/<number>/. */
export class AttemptFolder {
  #hashes: Record<string, string> = {};

  constructor(
    readonly id: string,
    private readonly run: Folder,
  ) {}

  writeBriefing(
    { sliceId, contract, told, windows }: Standard,
    prompt: Prompt | undefined,
    files: Staging["files"],
  ): void {
    const briefing: StoredBriefing = {
      slice_id: sliceId,
      contract,
      prompt,
      told,
      windows: windows.map(({ text: _, ...rest }) => rest),
    };
    this.#write([
      ["contract.json", pretty(briefing)],
      ...files.map(({ name, bytes }) => [`window/${name}`, bytes] as const),
    ]);
  }

  /** Gives the hashes of all the attempt's files. */
  writeOutcome(outcome: StoredOutcome, stdout?: Buffer, stderr?: Buffer): Record<string, string> {
    if (stdout) this.#write([["stdout.log", stdout]]);
    if (stderr?.length) this.#write([["stderr.log", stderr]]);
    this.#write([["verdict.json", pretty(outcome)]]);
    return this.#hashes;
  }

  #write(files: readonly (readonly [string, string | Buffer])[]): void {
    const placed = files.map(([name, content]) => [`workers/${this.id}/${name}`, content]);
    Object.assign(this.#hashes, this.run.write(Object.fromEntries(placed)));
  }
}
