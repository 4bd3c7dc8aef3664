import * as z from "zod";
import type { Prompt } from "../contract/frames.js";
import { id } from "../contract/ids.js";
import { attempt, effects } from "../contract/result.js";
import { window } from "../contract/slice.js";
import { type TreeEntry, treeEntry } from "../contract/tree.js";
import type { Staging } from "../material/stage.js";
import { withoutSecrets } from "../material/withheld.js";
import type { Standard } from "../validator/checks.js";
import { answer } from "../validator/validate.js";
import { type Folder, pretty } from "./folder.js";
import { readJson } from "./read.js";

const namedWindow = window.extend({ name: z.string() });

/** contract.json: with window/ or tree.json, all that the worker was given and was judged by. */
export const storedBriefing = z.object({
  slice_id: id,
  /** It is stored whole. These are the parts that an answer is judged by. */
  contract: z.object({
    worker: id,
    command: z.array(z.string()).optional(),
    output: z.record(z.string(), z.unknown()).optional(),
    workspace: z.boolean().optional(),
    max_words: z.number().optional(),
    flow: z.boolean().optional(),
    sarif: z.boolean().optional(),
  }),
  /** Absent for a command. */
  prompt: z.unknown().optional(),
  told: z.array(z.string()).readonly(),
  windows: z.array(namedWindow.omit({ text: true })),
});

/** verdict.json */
export const storedOutcome = effects.extend({
  attempt,
  /** As the worker gave it. Absent if it gave none. */
  answer: answer.optional(),
  granted: z.array(namedWindow),
});

/** tree.json, in the folder of an attempt that had a workspace. */
export function readTreeManifest(directory: string, folder: string): TreeEntry[] {
  return readJson(directory, `${folder}tree.json`, z.array(treeEntry));
}

/** The record of one attempt: workers/<task id>/<number>/. */
export class AttemptFolder {
  #hashes: Record<string, string> = {};

  constructor(
    readonly id: string,
    private readonly run: Folder,
  ) {}

  writeBriefing({ sliceId, contract, told, windows }: Standard, prompt: Prompt | undefined): void {
    const briefing: z.infer<typeof storedBriefing> = {
      slice_id: sliceId,
      contract: withoutSecrets(contract),
      prompt,
      told,
      windows: windows.map(({ text: _, ...rest }) => rest),
    };
    this.#write([["contract.json", pretty(briefing)]]);
  }

  writeWindows(files: Staging["files"]): void {
    this.#write(files.map(({ name, bytes }) => [`window/${name}`, bytes]));
  }

  /** A workspace is recorded by its names, modes and hashes, and not by its bytes. */
  writeManifest(manifest: readonly TreeEntry[]): void {
    this.#write([["tree.json", `[\n${manifest.map((entry) => JSON.stringify(entry)).join(",\n")}\n]\n`]]);
  }

  /** Gives the hashes of all the attempt's files. */
  writeOutcome(outcome: z.infer<typeof storedOutcome>, stdout?: Buffer, stderr?: Buffer): Record<string, string> {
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
