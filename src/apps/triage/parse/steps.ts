/**
 * - `step`: a CI step starts. `passed` and `failed`: the CI system's word on it. `cleanup`: the job's work is over.
 * - `verdict`: a build tool or a test runner gives up. It stands in for `failed` in a log that no CI system wrote.
 */
export type MarkKind = "step" | "passed" | "failed" | "verdict" | "cleanup" | "succeeded";

export interface Mark {
  kind: MarkKind;
  line: number;
  timeMs?: number;
}

export const MARKS: [MarkKind, RegExp][] = [
  [
    "cleanup",
    /^Post job cleanup|^Cleaning up orphan|^##\[section\]Starting: (?:Post-job|Finalize)|^\[Pipeline\] \{ \(Declarative: Post/,
  ],
  ["cleanup", /^Running after[ _]script|^Uploading artifacts for/],
  ["step", /^##\[group\]Run |^##\[section\]Starting: |^\[Pipeline\] (?:sh|bat|powershell)$|^Executing "step_script"/],
  ["passed", /(?:^The command .{1,600}|") exited with 0\.$/],
  ["verdict", /^Done\. Your build exited with [1-9]|^Finished: (?:FAILURE|ABORTED|UNSTABLE)/],
  ["succeeded", /^Done\. Your build exited with 0|^Finished: SUCCESS|^Job succeeded/],
  ["failed", /^The command .{1,600} exited with [1-9]|" (?:failed and )?exited with [1-9]\d*(?:\.| during .{0,40})$/],
  [
    "failed",
    /^(?:##\[error\]|Error: )(?:Process completed with exit|.{0,200} (?:failed with exit|exited with) code|The (?:operation was cancel|job .{0,200}exceeded|action .{0,200}timed out))/,
  ],
  [
    "failed",
    /^ERROR: (?:Job failed|script returned exit code)|marked build as failure$|^Exited with code (?:exit status )?[1-9]|The command exited with status [1-9]/,
  ],
  [
    "failed",
    /^No output has been received|^The job exceeded the maximum|^The log length has exceeded|^Too long with no output|^Command exited with code [1-9]/,
  ],
  [
    "verdict",
    /^(?:\[\w{4,5}\] )?BUILD FAIL|^FAILURE: Build|^\*\* \w+ FAILED|^Build FAILED|^g?make(?:\[\d+\])?: \*\*\* .{0,300}(?:Error \d+|Stop\.)$|^ninja: build stopped/,
  ],
  [
    "verdict",
    /^##\[error\]|^error: (?:could not compile|Bad exit status|test failed)|^RPM build errors|^error Command failed|^npm (?:ERR!|error) (?:code|Test failed)|^ERROR: failed to (?:solve|build)/,
  ],
  [
    "verdict",
    /^ERROR: (?:ERROR: )?(?:Could not build wheels|Failed to build)|^error: (?:metadata-generation-failed|legacy-install-failure|subprocess-exited-with-error)/,
  ],
  [
    "verdict",
    /^=+ .{0,80}\d+ (?:failed|errors?)\b|^FAILED \((?:failures|errors)=|^Tests: +\d+ failed|^test result: FAILED|^FAIL\t|^FAILURES!|^\d+ examples?, [1-9]\d* failure|^\[ERROR\] Failed to execute goal/,
  ],
];

/** The prefilter's cues for the marks that no wording rule has one for. */
export const MARK_CUES =
  "]run |s_tim|]star|ne] s|ne] b|ne] p|leanu|orpha|shed:|ob su|ep_sc|r_scr|r scr|g art|no ou|ld st|ne] {";

export function markOf(text: string, raw: string): MarkKind | undefined {
  if (text.startsWith("$ ") && raw.includes("travis_time:start")) return "step";
  return MARKS.find(([, pattern]) => pattern.test(text))?.[0];
}

/** A step that failed, as a range of lines. */
export interface Failure {
  from: number;
  line: number;
  /** How likely it is to be the one that broke the build. */
  weight: number;
}

/** What the marks say about a build's log. */
export interface Outline {
  failures: Failure[];
  /** How much a line's place speaks for it, from 0 to 1. */
  standing(line: number): number;
}

const MAX_FAILURES = 12;

/** There is no outline for a log that shows no sign of being a build's. */
export function outlineOf(marks: readonly Mark[], lines: number): Outline | undefined {
  if (marks.length === 0) return undefined;
  const failures = failuresOf(marks, lines);
  if (failures.length === 0) return { failures, standing: () => 0.2 };
  const passed = marks.flatMap((mark, index) => (mark.kind === "passed" ? [stepEnding(marks, index)] : []));
  return {
    failures,
    standing(line) {
      if (passed.some((step) => line >= step.from && line <= step.line)) return 0.1;
      const next = failures.find((failure) => failure.line >= line);
      if (!next) return 0.15 + 0.6 / (1 + (line - (failures.at(-1)?.line ?? 0)) / (marks.some(isFailed) ? 1 : 20));
      const nearness = 1 / (1 + (next.line - line) / 150);
      return next.weight * (line >= next.from ? 0.5 + 0.5 * nearness : 0.15 + 0.15 * nearness);
    },
  };
}

function isFailed(mark: Mark): boolean {
  return mark.kind === "failed";
}

function failuresOf(marks: readonly Mark[], lines: number): Failure[] {
  const last = marks.at(-1);
  if (last?.kind === "succeeded") return [];
  const failed = marks.flatMap((mark, index) => (isFailed(mark) ? [stepEnding(marks, index)] : []));
  if (failed.length > 0) {
    const kept = failed.length > MAX_FAILURES ? [...failed.slice(0, 2), ...failed.slice(2 - MAX_FAILURES)] : failed;
    return kept.map((step, index) => ({ ...step, weight: index === 0 || index === kept.length - 1 ? 1 : 0.8 }));
  }
  const verdict = marks.findLastIndex((mark) => mark.kind === "verdict");
  if (verdict >= 0) return [{ ...stepEnding(marks, verdict), weight: 1 }];
  // A log that stops in the middle of a step was cut off there, by a kill or by a limit.
  return last?.kind === "step" ? [{ from: last.line, line: lines, weight: 0.7 }] : [];
}

/** Some systems tidy up before they say that a step failed. The step then ends where the tidying starts. */
function stepEnding(marks: readonly Mark[], index: number): { from: number; line: number } {
  let line = marks[index]?.line ?? 1;
  for (let at = index - 1; at >= 0; at--) {
    const mark = marks[at];
    if (mark?.kind === "cleanup") line = mark.line;
    else if (mark && mark.kind !== "verdict") return { from: mark.kind === "step" ? mark.line : mark.line + 1, line };
  }
  return { from: 1, line };
}
