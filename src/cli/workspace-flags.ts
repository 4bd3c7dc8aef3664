// What the commands that work on a copy of a folder have in common. Like program.ts, this loads nothing heavy.
import { type Command, InvalidArgumentError } from "commander";
import type { ExecOptions } from "../apps/exec/index.js";
import { defaultSeconds, WORKSPACE_LIMITS } from "../contract/contract.js";
import type { Group, OptionName } from "../options/declarations.js";
import { wholeNumber } from "./flags.js";

export const WORKSPACE_GROUPS: readonly Group[] = [
  "cache",
  "isolation",
  "install",
  "hosts",
  "services",
  "store",
  "caller",
];

/** What bears on the model calls that are made for a workspace. */
export const MODEL_OPTIONS: readonly (Group | OptionName)[] = [
  "servers",
  "slots",
  "modelWait",
  "contextTokens",
  "allowCloud",
  "maxTokens",
];

export type WorkspaceFlags = Pick<ExecOptions, "image" | "env" | "prepare" | "cpus" | "processes"> & {
  memory?: number;
  timeout?: number;
  scratch?: number;
};

export function workspaceFlags(command: Command): Command {
  const { memory_mb, cpus, processes, scratch_mb } = WORKSPACE_LIMITS;
  const seconds = defaultSeconds({ kind: "command", workspace: true });
  return command
    .option("--image <name>", "any Linux image (default: one with Node, npm, Python and git)")
    .option("--env <name=value>", "a variable for the command; repeat it for more", variable)
    .option("--prepare <script>", "a shell script that runs first; allowed hosts are open only while it runs")
    .optionsGroup("Limits:")
    .option("--memory <mb>", `memory, new files included (default: ${memory_mb})`, wholeNumber(32))
    .option("--cpus <n>", `processor cores (default: ${cpus})`, positive)
    .option("--timeout <seconds>", `time (default: ${seconds})`, positive)
    .option("--processes <n>", `processes and threads (default: ${processes})`, wholeNumber(32))
    .option("--scratch <mb>", `room for new files (default: ${scratch_mb})`, wholeNumber(1));
}

/** For the containers of `review --run`. */
export function reviewRunFlags(command: Command): Command {
  const seconds = defaultSeconds({ kind: "command", workspace: true });
  return command
    .optionsGroup("With --run:")
    .option("--image <name>", "any Linux image (default: one with Node, npm, Python and git)")
    .option("--env <name=value>", "a variable for the install and the tests; repeat it for more", variable)
    .option("--memory <mb>", `memory for each side (default: ${WORKSPACE_LIMITS.memory_mb})`, wholeNumber(32))
    .option("--timeout <seconds>", `time for each side (default: ${seconds})`, positive);
}

/** The flags, and those that have a unit under the library's names too. */
export function withLibraryNames<Flags extends WorkspaceFlags>(flags: Flags): Flags & Omit<ExecOptions, "command"> {
  return { ...flags, memoryMb: flags.memory, timeoutSeconds: flags.timeout, scratchMb: flags.scratch };
}

/** Commander does not tell where `--` stood. */
export function aroundDashes(words: string[]): { path?: string; strays: string[]; command: string[] } {
  const { argv } = process;
  const command = argv.includes("--") ? argv.slice(argv.indexOf("--") + 1) : [];
  const [path, ...strays] = words.slice(0, words.length - command.length);
  return { path, strays, command };
}

function variable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name !== undefined && value !== undefined) return { ...earlier, [name]: value };
  throw new InvalidArgumentError('Give NAME=VALUE. To pass on one of your own, write NAME="$NAME".');
}

function positive(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}
