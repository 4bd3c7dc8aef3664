import { quote } from "shlex";
import { type ProjectPlan, planProject, testExitCode, testJob } from "../apps/exec/test.js";
import { printable } from "../contract/text.js";
import { realRoot } from "../material/walk.js";
import { settingsFrom } from "../options/settings.js";
import { styleFor } from "../report/style.js";
import { tallyLine } from "../report/test.js";
import { type ExecFlags, runInView } from "./exec.js";
import { optionsFrom } from "./options.js";
import { printJson } from "./outputs.js";
import { withLibraryNames } from "./workspace-flags.js";

export async function testCommand(
  path: string | undefined,
  given: string[],
  flags: ExecFlags & { dryRun?: boolean },
): Promise<number> {
  const plan = await planProject(path ?? ".", given);
  if (flags.dryRun) {
    await printPlan(plan, path ?? ".", flags);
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

async function printPlan(plan: ProjectPlan, path: string, flags: ExecFlags): Promise<void> {
  const { planServices } = await import("../workspace/services/choose.js");
  const settings = settingsFrom(await optionsFrom(flags));
  const planned = await planServices(settings, { env: flags.env ?? {}, project: await realRoot(path) });
  const services = planned.services.map(({ name, image }) => ({ name, image }));
  if (flags.json) return printJson({ format: 1, dry_run: true, ...plan, services });
  const lines = [
    ...planLines(plan, { withSteps: true }),
    ...services.map(({ name, image }) => printable(`Beside them runs ${name}, from the image ${image}.`)),
  ];
  for (const line of lines) process.stdout.write(`${line}\n`);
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
