// `porthole test`: `exec`, with the install and the command worked out from the project's files.
import { basename } from "node:path";
import type { RunResult } from "../../contract/result.js";
import { listTree } from "../../material/tree.js";
import { realRoot } from "../../material/walk.js";
import { type Part, planInstall, planTests } from "../../workspace/install/plan.js";
import { ProjectFiles } from "../../workspace/install/project-files.js";
import { type ExecOptions, execExitCode, execJob } from "./index.js";

/** What `--dry-run` shows. */
export interface ProjectPlan {
  parts: (Pick<Part, "manager" | "because" | "install"> & { language: string; build: string[] })[];
  command: string[];
  /** What led to the command. */
  because: string;
}

/** `given` replaces the command that the project's files show. */
export async function planProject(path: string, given: string[]): Promise<ProjectPlan> {
  const real = await realRoot(path);
  const tree = await listTree(
    { path: real, name: basename(real) },
    { ignore: ["node_modules/", ".git/", ".porthole/"] },
  );
  const files = new ProjectFiles(tree);
  const { parts, command } = given.length > 0 ? { parts: planInstall(files), command: given } : planTests(files);
  return {
    parts: parts.map(({ kind: { language }, manager, because, install, build = [] }) => ({
      language,
      manager,
      because,
      install,
      build,
    })),
    command,
    because: given.length > 0 ? "you named it" : parts.map(({ test }) => test?.because).join(", and "),
  };
}

export function testJob(options: ExecOptions): ReturnType<typeof execJob> {
  const job = execJob({ ...options, install: true });
  Object.assign(job.workers[0], { tally: true });
  return { ...job, name: "test" };
}

/** A runner that found no test may exit 0, and that is no pass. */
export function testExitCode(run: RunResult): number {
  const tally = run.results[0]?.tally;
  return execExitCode(run) || (tally && tally.passed + tally.failed + tally.skipped === 0 ? 1 : 0);
}
