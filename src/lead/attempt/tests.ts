// A command that runs a project's tests: which command that is, and what its output says of them.
import type { CommandContract } from "../../contract/contract.js";
import type { Effects } from "../../contract/result.js";
import { OWN_TESTS } from "../../contract/tally.js";
import { redact } from "../../material/redact.js";
import type { TestOutput } from "../../workspace/install/tally.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { Workspace } from "../../workspace/workspace.js";

const MAX_NAMED_TESTS = 20_000;

export async function commandFor(box: Sandbox, { command }: CommandContract): Promise<string[]> {
  if (command[0] !== OWN_TESTS[0] || !(box instanceof Workspace)) return command;
  const [{ planTests }, { ProjectFiles }] = await Promise.all([
    import("../../workspace/install/plan.js"),
    import("../../workspace/install/project-files.js"),
  ]);
  return planTests(new ProjectFiles(box.snapshot.tree)).verboseCommand;
}

/** The tests that did not pass come first. */
export function tallyToKeep(output: TestOutput | undefined): Pick<Effects, "tally"> {
  const found = output?.tally();
  if (!found) return {};
  const { runners: _, ...tally } = found;
  const named = tally.tests.toSorted((a, b) => Number(a.status === "passed") - Number(b.status === "passed"));
  const tests = named.slice(0, MAX_NAMED_TESTS).map(({ name, status }) => ({ name: redact(name).text, status }));
  return { tally: { ...tally, tests } };
}
