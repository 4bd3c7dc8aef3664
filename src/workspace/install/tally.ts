// Reads a suite's result from what its runner printed. That is the tested code's own word: it can print what it likes.
import { stripVTControlCharacters } from "node:util";
import type { Tally, TestCounts, TestResult } from "../../contract/tally.js";
import type { OutputName } from "../command.js";
import { RUNNERS } from "./tally-runners.js";

/** The rest of a longer line is not read. */
const MAX_LINE_CHARS = 1000;
/** Past this, there is no tally, since a part would give a wrong one. */
const MAX_OUTPUT_BYTES = 128 * 2 ** 20;

export interface RunnersTally extends Tally {
  runners: string[];
}

/** All that a suite prints. A command's result has the middle cut out, and with it some tests' results. */
export class TestOutput {
  readonly #chunks: Record<OutputName, Buffer[]> = { stdout: [], stderr: [] };
  #bytes = 0;

  readonly add = (data: Buffer, stream: OutputName): void => {
    this.#bytes += data.length;
    if (this.#bytes <= MAX_OUTPUT_BYTES) this.#chunks[stream].push(data);
  };

  tally(): RunnersTally | undefined {
    const output = Object.values(this.#chunks).map((chunks) => Buffer.concat(chunks));
    return this.#bytes <= MAX_OUTPUT_BYTES ? readTally(output.join("\n")) : undefined;
  }
}

/** Undefined if no known runner printed a result. `output` holds both stdout and stderr. */
export function readTally(output: string): RunnersTally | undefined {
  const lines = output
    .split(/\r?\n|\r/)
    // pnpm and Turborepo put the workspace before each line.
    .map((line) =>
      stripVTControlCharacters(line.slice(0, MAX_LINE_CHARS))
        .replace(/^\S+[ :]test: /, "")
        .trimEnd(),
    );
  const found = Object.entries(RUNNERS)
    .map(([name, runner]) => ({ name, runner, summaries: runner.summaries(lines) }))
    .filter(({ summaries }) => summaries.length > 0);
  if (found.length === 0) return undefined;

  const summaries = found.flatMap(({ summaries }) => summaries);
  const sum = (status: keyof TestCounts) => summaries.reduce((total, counts) => total + counts[status], 0);
  return {
    passed: sum("passed"),
    failed: sum("failed"),
    skipped: sum("skipped"),
    runners: found.map(({ name }) => name),
    tests: onceEach(found.flatMap(({ runner }) => runner.tests?.(lines) ?? [])),
  };
}

/** Runners name a failure twice, and two tests can share a name. The worse result stands. */
function onceEach(tests: TestResult[]): TestResult[] {
  const byName = new Map<string, TestResult>();
  for (const test of tests) if (test.status === "failed" || !byName.has(test.name)) byName.set(test.name, test);
  return [...byName.values()];
}
