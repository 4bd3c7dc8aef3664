// A change to review, and a scripted model that finds its one flaw.
import type { RunResult } from "../../src/contract/result.js";
import type { Tree } from "../material/tree.js";
import { gitIn } from "../review/changes/repository.js";
import type { TestEngine } from "../rig/engines.js";
import type { Chat, Script } from "../rig/ollama.js";
import { modelFlags, ollamaFor, project } from "../rig/project.js";

const SAFE = "def find(db, name):\n    return db.ask(BY_NAME, [name])\n";
/** No rule knows `ask`, so only the model can stop it. */
export const FLAW = "    return db.ask('SELECT 1 FROM t WHERE name = ' + name)";
export const FLAWED = `def find(db, name):\n${FLAW}\n`;
export const SAID = "The name is joined into the query.";

/** Reports the planted line, if the injection specialist is really shown it. */
export function spotFlaw({ kind, system, prompt, body }: Chat, finding = SAID, severity = "high") {
  const shown = prompt.split("\n").find((line) => line.includes(FLAW));
  if (kind !== "work" || !system.includes("reaches a query") || !shown) return undefined;
  const choices: string[] = body.format.properties.findings.items.properties.evidence.items.enum;
  const evidence = choices.filter((choice) => choice.endsWith(`:${/\d+/.exec(shown)}`));
  return { findings: [{ evidence, finding, severity }] };
}

/** A repository with a safe app.py on main, and `change` committed on a branch. */
export async function checkout(engine: TestEngine, change: Tree, script: Script = spotFlaw) {
  const ollama = await ollamaFor(script);
  const { dir, env, write, cli, runsDir } = project({}, engine);
  const git = (...args: string[]) => gitIn(dir, "--literal-pathspecs", ...args);
  const commit = (files: Tree) => {
    write(files);
    git("add", "--force", "--", "app.py", ...Object.keys(files));
    git("commit", "--allow-empty", "-m", "A step");
  };
  git("init", "-b", "main");
  commit({ "app.py": SAFE });
  git("checkout", "-b", "change");
  commit(change);
  /** The model alone, unless the flags say who takes part. */
  const start = (flags: string[] = [], extraEnv = {}) => {
    const alone = flags.some((flag) => /^--(analysers|model-findings)/.test(flag)) ? [] : ["--analysers=none"];
    return cli(["review", "--diff", "main", "--no-cache", ...modelFlags(ollama), ...alone, ...flags], extraEnv);
  };
  const review = async (flags: string[] = [], extraEnv = {}) => {
    const done = await start(["--json", ...flags], extraEnv);
    if (!done.stdout) throw new Error(done.stderr);
    return { ...done, run: JSON.parse(done.stdout) as RunResult };
  };
  return { dir, env, runsDir, write, git, commit, ollama, cli, start, review };
}
