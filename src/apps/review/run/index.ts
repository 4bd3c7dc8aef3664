// `review --run`: one worker gets each side of the change whole, and only what is new is reported.
import { PortholeError } from "../../../contract/errors.js";
import type { Slice, Unread } from "../../../contract/slice.js";
import { OWN_TESTS } from "../../../contract/tally.js";
import { openGit } from "../../../host/git.js";
import type { Sliced } from "../../../jobs/parts.js";
import type { Worker } from "../../../lead/job.js";
import { planInstall, planTests } from "../../../workspace/install/plan.js";
import { ProjectFiles } from "../../../workspace/install/project-files.js";
import { commitTree } from "../changes/commit-tree.js";
import { commitsOf } from "../changes/history.js";
import { ruleMatcher } from "../findings/interpreter.js";
import { interpretRun } from "./interpret.js";

interface Change {
  diff: string | undefined;
  cwd: string;
  ignore_rules: string[] | undefined;
}

/** Adds the two sides to a review that reads. `runner` says what their containers are like. */
export async function withRun(review: Sliced, runner: Worker, { diff, cwd, ignore_rules }: Change): Promise<Sliced> {
  if (diff === undefined) {
    const remedy = "Add --diff BASE. To watch one version, use `porthole test --watch`.";
    throw new PortholeError("usage", "--run compares two commits, and no base is named.", remedy);
  }
  const git = await openGit(cwd);
  const { head, target, bases } = await commitsOf(git, diff);
  const base = (bases.length === 1 && bases[0]) || target;
  if (base === head) return review;

  const [workers, slices, unread]: [Worker[], Slice[], Unread[]] = [[], [], []];
  for (const [side, commit] of Object.entries({ base, change: head })) {
    const plan = await commitTree(git, commit)
      .then((tree) => testsOf(runner, new ProjectFiles(tree)))
      .catch((error: unknown) => (error instanceof PortholeError ? error : Promise.reject(error)));
    if (plan instanceof PortholeError) {
      unread.push({ file: ".", reason: `The ${side} could not be installed. ${plan.message}`, required: true });
      continue;
    }
    const name = `${runner.contract.worker}-${side}`;
    const contract = { ...runner.contract, worker: name, command: plan ?? ["true"], tally: plan !== undefined };
    workers.push({ ...runner, contract, matches: (slice) => slice.worker === name });
    const tree = { path: git.root, name: ".", commit, ...(side === "change" && { base }) };
    const facts = { worker: name, tests: plan !== undefined };
    slices.push({ windows: [], worker: name, tree, facts, ...(side === "base" && { reusable: true }) });
  }
  const isUntested = slices.length > 0 && slices.every(({ facts }) => !facts?.tests);
  const notes = isUntested ? ["No tests were found, so only the install was watched."] : [];
  return {
    workers: [...review.workers, ...workers],
    interpreter: interpretRun(review.interpreter, ruleMatcher(ignore_rules)),
    slicer: {
      ...review.slicer,
      async slice(options) {
        const read = await review.slicer.slice(options);
        return {
          ...read,
          slices: [...read.slices, ...slices],
          unread: [...read.unread, ...unread],
          notes: [...(read.notes ?? []), ...notes],
        };
      },
    },
  };
}

/** Undefined for a project that has none. Throws for what is no project. */
function testsOf({ contract }: Worker, files: ProjectFiles): string[] | undefined {
  if (contract.kind === "command" && contract.command[0] !== OWN_TESTS[0]) return contract.command;
  return planInstall(files).some(({ test }) => test) ? planTests(files).verboseCommand : undefined;
}
