import { type Command, InvalidArgumentError } from "commander";
import { defaultSeconds, WORKSPACE_LIMITS } from "../contract/contract.js";
import { filesOutFlags, optionFlags, reportFlags, wholeNumber } from "./flags.js";
import { load } from "./load.js";

const HELP = `
Examples:
  porthole exec ./stranger -- npm test
  porthole exec --allow-host registry.example --prepare 'npm ci' -- npm test
  porthole exec --image python:3.13 --patch fix.patch -- python -m black .

Exit codes: the command's own. 124 is a timeout, 125 a failure of porthole's, and 137 out of memory.
If the command exits 0 and a finding reaches --fail-on, it is 1.`;

export function addExecCommand(program: Command, exitWith: (code: number) => void): void {
  const { memory_mb, cpus, processes, scratch_mb } = WORKSPACE_LIMITS;
  const seconds = defaultSeconds({ kind: "command", workspace: true });
  const exec = program
    .command("exec")
    .description("run a command on a copy of a folder, in a throwaway container")
    .usage("[path] [options] -- command [arg...]")
    .argument("[words...]")
    .option("--image <name>", "any Linux image (default: one with Node, npm, Python and git)")
    .option("--env <name=value>", "a variable for the command; repeat it for more", variable)
    .option("--prepare <script>", "a shell script that runs first; allowed hosts are open only while it runs")
    .option("--watch", "report what it did: programs, files outside the folder, connections")
    .optionsGroup("Limits:")
    .option("--memory <mb>", `memory, new files included (default: ${memory_mb})`, wholeNumber(32))
    .option("--cpus <n>", `processor cores (default: ${cpus})`, positive)
    .option("--timeout <seconds>", `time (default: ${seconds})`, positive)
    .option("--processes <n>", `processes and threads (default: ${processes})`, wholeNumber(32))
    .option("--scratch <mb>", `room for new files (default: ${scratch_mb})`, wholeNumber(1))
    .addHelpText("after", HELP)
    .action(async (words: string[], flags) => {
      // Commander does not tell where `--` stood.
      const { argv } = process;
      const command = argv.includes("--") ? argv.slice(argv.indexOf("--") + 1) : [];
      const [path, ...strays] = words.slice(0, words.length - command.length);
      if (command.length === 0 || strays.length > 0)
        exec.error("error: give at most one path, then -- and the command, as in: porthole exec ./app -- npm test");
      exitWith(await (await load("exec")).execCommand(path, command, flags));
    });
  filesOutFlags(reportFlags(optionFlags(exec, ["gate", "cache", "isolation", "hosts", "services", "store", "caller"])));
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
