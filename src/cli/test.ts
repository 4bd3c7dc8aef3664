import { quote } from "shlex";
import { type ProjectPlan, planProject, testExitCode, testJob } from "../apps/exec/test.js";
import { printable } from "../contract/text.js";
import { styleFor } from "../report/style.js";
import { tallyLine } from "../report/test.js";
import { type ExecFlags, runInView } from "./exec.js";
import { printJson } from "./outputs.js";
import { withLibraryNames } from "./workspace-flags.js";

export async function testCommand(
  path: string | undefined,
  given: string[],
  flags: ExecFlags & { dryRun?: boolean },
): Promise<number> {
  const plan = await planProject(path ?? ".", given);
  if (flags.dryRun) {
    if (flags.json) printJson({ format: 1, dry_run: true, ...plan });
    else for (const line of planLines(plan, { withSteps: true })) process.stdout.write(`${line}\n`);
    return 0;
  }
  const style = styleFor(process.stderr, process.env);
  const say = (line: string) => process.stderr.write(`${style("dim", "porthole:")} ${line}\n`);
  for (const line of planLines(plan, { withSteps: false })) say(style("dim", line));
  return runInView(testJob({ ...withLibraryNames(flags), path, command: plan.command }), path, flags, (result) => {
    say(tallyLine(result.results[0] ?? {}, style));
    return testExitCode(result);
  });
}

function planLines({ parts, command, because }: ProjectPlan, { withSteps }: { withSteps: boolean }): string[] {
  const lines = parts.flatMap(({ language, manager, because, install, build }) => [
    `A ${language} project, with ${manager}: ${because}.`,
    ...(withSteps
      ? [...install.map((line) => `  install  ${line}`), ...build.map((line) => `  build    ${line}`)]
      : []),
  ]);
  return [...lines, `The tests are \`${command.map(quote).join(" ")}\`: ${because}.`].map(printable);
}
