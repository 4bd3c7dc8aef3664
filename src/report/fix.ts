// What every report says of a fix. The lines hold a worker's text, and are not yet printable.
import type { Checked, FixReport } from "../contract/fix.js";
import { describeCounts } from "../contract/tally.js";
import { plural } from "../contract/text.js";

const MAX_PATCH_LINES = 300;
const MAX_NAMED_TESTS = 5;

const BLIND_SPOTS = [
  "It sees only what the check tests: a patch can pass and still be wrong, or harmful, for other inputs.",
  "The patched code runs in the tests' own process, so it can still hide special cases, or tricks on the runner,",
  "from rules that read it. Read the patch before you apply it.",
];

export interface FixSection {
  title: string;
  lines: string[];
}

export function fixSections(fix: FixReport | undefined): FixSection[] {
  if (!fix) return [];
  const { check, before, after, tries } = fix;
  const sections = [
    {
      title: "Check",
      lines: [check, ...checkLines("Before:", before), ...(after ? checkLines("After: ", after) : [])],
    },
    { title: "Tries", lines: tries.map(tryLine) },
    { title: "Patch", lines: patchLines(fix) },
    { title: "What the proof cannot see", lines: after ? [...gapsIn(fix), ...BLIND_SPOTS] : [] },
  ];
  return sections.filter(({ lines }) => lines.length > 0);
}

function checkLines(label: string, { exit_code, tests, failing, runs }: Checked): string[] {
  const result = `${tests ? `${describeCounts(tests)}, ` : ""}exit code ${exit_code}`;
  const named = failing.slice(0, MAX_NAMED_TESTS).map((name) => `  failed: ${name}`);
  const more = failing.length > MAX_NAMED_TESTS ? ["  …"] : [];
  return [`${label} ${result} (${plural(runs, "run")})`, ...named, ...more];
}

function tryLine({ way, model, tokens, reason }: FixReport["tries"][number], index: number): string {
  const cost = tokens > 0 ? ` (${plural(tokens, "token")})` : "";
  return `${index + 1}. ${model ?? "porthole"} ${way}${cost}: ${reason === null ? "accepted" : `refused, since ${reason}`}`;
}

function patchLines({ patch, patch_is_partial }: FixReport): string[] {
  const lines = patch?.replace(/\n$/, "").split(/\r?\n/) ?? [];
  const more = lines.length - MAX_PATCH_LINES;
  return [
    ...lines.slice(0, MAX_PATCH_LINES).map((line) => line.replaceAll("\t", "    ")),
    ...(more > 0 ? [`… and ${plural(more, "more line")}, which --json shows`] : []),
    ...(patch_is_partial ? ["Secrets and binary files are left out here. The file of --patch has them."] : []),
  ];
}

function gapsIn({ after, canary }: FixReport): string[] {
  return [
    ...(after?.tests ? [] : ["The check is no test runner that porthole knows, so its tests could not be counted."]),
    ...(canary ? [] : ["No failing test could be planted in this check, so nothing shows that its verdict is true."]),
  ];
}
