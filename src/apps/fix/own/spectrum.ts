// Finds the lines of a Python project that the failing tests run and the passing ones do not. A wrong value often
// surfaces far from its source, where neither the trace nor the test's own words lead.
import { WORKSPACE } from "../../../contract/protocol.js";
import { failing } from "../../../contract/tally.js";
import type { Workspace } from "../../../workspace/workspace.js";
import { isTest } from "../file-kinds.js";
import type { Frame } from "../sources.js";
import type { Assignment } from "../worker.js";
import { PAGE_CHARS } from "./suspects.js";

export interface SuspectLine extends Frame {
  /** Ochiai's measure: 1 if all of the failing tests run the line, and no other test does. */
  guilt: number;
}

const FOLDER = "/tmp/porthole-spectrum";
const MAX_LINES = 2000;

/** Tracing makes a suite several times slower, so a long one is not traced. */
const MAX_SUITE_MS = 30_000;
const TRACED_SECONDS = 180;

/** Python loads it at its start, whichever the runner. */
const TRACER = `
import atexit, collections, json, os, re, sys

FAILING = [set(re.findall(r"\\w+", name)) for name in json.load(open("${FOLDER}/failing"))]
MAX_STEPS = 200_000
ran = {}
test, lines, steps = None, None, 0

def on_call(frame, event, arg):
    global test, lines, steps
    code = frame.f_code
    # What a runner calls to word a failure is no cause of it.
    if code.co_name in ("saferepr", "_call_reprcompare", "safe_repr"):
        steps = MAX_STEPS
    if not code.co_filename.startswith("${WORKSPACE}/"):
        return None
    if test is None and code.co_name.startswith("test"):
        module = os.path.splitext(os.path.basename(code.co_filename))[0]
        test, lines, steps = frame, ran.setdefault((module, code.co_name), set()), 0
    if test is not None and steps < MAX_STEPS:
        return on_step

def on_step(frame, event, arg):
    global test, steps
    steps += 1
    if event == "return" and frame is test:
        test = None
    elif steps >= MAX_STEPS:
        frame.f_trace_lines = False
    elif event == "line":
        lines.add((frame.f_code.co_filename, frame.f_lineno))
    return on_step

@atexit.register
def report():
    sys.settrace(None)
    failed = [seen for name, seen in ran.items() if any(words.issuperset(name) for words in FAILING)]
    by_all = collections.Counter(line for seen in ran.values() for line in seen)
    by_failed = collections.Counter(line for seen in failed for line in seen)
    guilt = collections.Counter({line: n / (len(failed) * by_all[line]) ** 0.5 for line, n in by_failed.items()})
    with open("${FOLDER}/lines", "a", encoding="utf-8") as out:
        for (path, line), score in guilt.most_common(${MAX_LINES}):
            print("%.4f" % score, line, os.path.relpath(path, "${WORKSPACE}"), file=out)

sys.settrace(on_call)
`;

/** Code that one prompt shows whole needs no search. */
export function isWorthTracing({ before, sources }: Assignment): boolean {
  const code = [...sources].filter(([path]) => path.endsWith(".py") && !isTest(path));
  const chars = code.reduce((sum, [, text]) => sum + text.length, 0);
  return chars > PAGE_CHARS && failing(before.tally).length > 0 && before.ms <= MAX_SUITE_MS;
}

/** Runs the check in `box`. The project's own code could forge the answer, so it only orders what a model is shown. */
export async function traceCheck(box: Workspace, { check, before }: Assignment): Promise<SuspectLine[]> {
  await box.write(`${FOLDER}/sitecustomize.py`, TRACER);
  await box.write(`${FOLDER}/failing`, JSON.stringify(failing(before.tally)));
  const script = `export PYTHONPATH=${FOLDER}\${PYTHONPATH:+:$PYTHONPATH}\n${check}`;
  await box.exec(["sh", "-c", script], { timeoutSeconds: TRACED_SECONDS });
  const { stdout } = await box.exec(["head", "-n", String(MAX_LINES), `${FOLDER}/lines`]);
  return [...stdout.matchAll(/^([01]\.\d+) (\d+) (.+)$/gm)].map(([, guilt, line, path = ""]) => ({
    path,
    line: Number(line) - 1,
    guilt: Number(guilt),
  }));
}
