// A command that runs a project's tests: which command that is, and what its output says of them.
import type { CommandContract } from "../../contract/contract.js";
import type { Effects } from "../../contract/result.js";
import { OWN_TESTS } from "../../contract/tally.js";
import { redact } from "../../material/redact.js";
import type { OutputName } from "../../workspace/command.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { Workspace } from "../../workspace/workspace.js";

/** Past this, there is no tally, since a part would give a wrong one. */
const MAX_OUTPUT_BYTES = 128 * 2 ** 20;
const MAX_NAMED_TESTS = 20_000;

export async function commandFor(box: Sandbox, { command }: CommandContract): Promise<string[]> {
  if (command[0] !== OWN_TESTS[0] || !(box instanceof Workspace)) return command;
  const [{ planTests }, { ProjectFiles }] = await Promise.all([
    import("../../workspace/install/plan.js"),
    import("../../workspace/install/project-files.js"),
  ]);
  return planTests(new ProjectFiles(box.snapshot.tree)).verboseCommand;
}

export class TestOutput {
  readonly #chunks: Record<OutputName, Buffer[]> = { stdout: [], stderr: [] };
  #bytes = 0;

  add(data: Buffer, stream: OutputName): void {
    this.#bytes += data.length;
    if (this.#bytes <= MAX_OUTPUT_BYTES) this.#chunks[stream].push(data);
  }

  /** The tests that did not pass come first. */
  async read(): Promise<Pick<Effects, "tally">> {
    const { readTally } = await import("../../workspace/install/tally.js");
    const output = Object.values(this.#chunks).map((chunks) => Buffer.concat(chunks));
    const found = this.#bytes <= MAX_OUTPUT_BYTES ? readTally(output.join("\n")) : undefined;
    if (!found) return {};
    const { runners: _, ...tally } = found;
    const named = tally.tests.toSorted((a, b) => Number(a.status === "passed") - Number(b.status === "passed"));
    const tests = named.slice(0, MAX_NAMED_TESTS).map(({ name, status }) => ({ name: redact(name).text, status }));
    return { tally: { ...tally, tests } };
  }
}
