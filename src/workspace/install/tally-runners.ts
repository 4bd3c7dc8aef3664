// What each test runner prints. A new runner is a new row.
import type { TestCounts, TestResult } from "../../contract/tally.js";

type Status = keyof TestCounts;
type Lines = readonly string[];

interface Runner {
  /** One for each time that the runner summed up. */
  summaries(lines: Lines): TestCounts[];
  tests?(lines: Lines): TestResult[];
}

const NONE: TestCounts = { passed: 0, failed: 0, skipped: 0 };

/** Every runner's words and marks. */
const STATUSES: [Status, RegExp][] = [
  ["passed", /^(pass(ed|ing)?|ok|x(pass|passed)|[✓✔√])$/i],
  ["failed", /^(fail(ed|ing|ures?)?|errors?|cancelled|uncaught|unhandled|unexpected success|[✕✖×✘]|\d+\))$/i],
  ["skipped", /^(skip(ped|s)?|pending|todo|ignored|x(fail|failed)|known|expected( failure)?|[-○↓﹣✎])$/i],
];

export const RUNNERS: Record<string, Runner> = {
  pytest: {
    // A failure's captured output can hold another run's summary. The suite's own comes last.
    summaries: (lines) =>
      matches(
        lines,
        /^(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+(?:s| seconds)(?: \(.*\))?(?: =+)?$/,
      )
        .filter(([words = ""]) => /passed|failed|skipped|error|selected|warning|no tests/.test(words))
        .slice(-1)
        .map(([words]) => countWords(words)),
    tests: (lines) => [
      ...named(lines, /^(?<name>\S+\.\w+::.+?) (?<status>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b/),
      ...named(
        lines,
        /^(?<status>PASSED|FAILED|ERROR|XFAIL|XPASS) (?<name>[^\s[]+\.\w+(?:::[^\s[]+)?(?:\[.*?\])?)(?: |$)/,
      ),
    ],
  },
  unittest: {
    summaries: (lines) =>
      lines.flatMap((line, at) => {
        const [, ran] = /^Ran (\d+) tests? in [\d.]+s$/.exec(line) ?? [];
        if (!ran) return [];
        const number = (name: string) =>
          Number(new RegExp(`(?:\\(|, )${name}=(\\d+)`).exec(lines[at + 2] ?? "")?.[1] ?? 0);
        const failures = number("failures") + number("errors") + number("unexpected successes");
        // Each subtest that fails is counted among the failures, and not among the tests.
        const failed = Math.min(failures, new Set(unittestFailures(lines).map(({ name }) => name)).size || failures);
        return ofTotal(Number(ran), { failed, skipped: number("skipped") + number("expected failures") });
      }),
    tests: (lines) => [
      // A test's docstring takes a line of its own, before the result.
      ...named(
        lines.map((line, at) => (/^\w+ \([\w.]+\)$/.test(line) ? `${line} ${lines[at + 1]}` : line)),
        /^(?<name>\w+ \([\w.]+\)).* \.\.\. (?<status>ok|skipped|expected failure|unexpected success)\b/,
      ),
      ...unittestFailures(lines),
    ],
  },
  "node:test": {
    summaries: (lines) =>
      lines.flatMap((_line, at) => {
        if (!isNodeSummary(lines, at)) return [];
        return countWords(
          lines
            .slice(at, at + 6)
            .map((line) => line.replace(/^. (\w+) (\d+)$/, "$2 $1"))
            .join(),
        );
      }),
    tests: (lines) =>
      lines.some((line) => line.startsWith("ℹ suites "))
        ? outline(
            withoutRepeats(lines),
            /^ *(?<status>[✔✖﹣]) (?<name>.*?)(?: \([\d.]+ms\))(?<note> # .*)?$/,
            /^ *▶ (.*)/,
          )
        : tapTests(lines),
  },
  tap: {
    summaries: (lines) => {
      const own = matches(lines, /^# \{ total: \d+, (.*) \}$/);
      if (own.length > 0) return own.map(([words = ""]) => countWords(words.replace(/(\w+): (\d+)/g, "$2 $1")));
      const isTap = lines.some((line) => /^TAP version \d+$|^1\.\.\d+( #.*)?$/.test(line));
      return isTap && !lines.some((_line, at) => isNodeSummary(lines, at)) ? [countTests(tapTests(lines))] : [];
    },
    tests: tapTests,
  },
  jest: {
    summaries: (lines) => [
      ...withBrokenFiles(lines, /^Tests: +(.*\d+ total)$/, /^ {2}● Test suite failed to run$/),
      ...matches(lines, /^No tests found, exiting with code/).map(() => NONE),
    ],
    tests: (lines) => [
      ...outline(lines, /^ +(?<status>[✓✕○✎√×]) (?:skipped |todo )?(?<name>.*?)(?: \(\d+ m?s\))?$/, /^ {2,}([^●]+)$/),
      ...matches(lines, /^ {2}● (?!Console$)(.*)/).map(([name = ""]) => failure(name.replaceAll(" › ", " > "))),
    ],
  },
  vitest: {
    summaries: (lines) => [
      ...withBrokenFiles(lines, /^ +Tests {2}(.*\(\d+\)|no tests)$/, /^ FAIL .* \[ .* \]$/),
      ...matches(lines, /^No test files found, exiting with code/).map(() => NONE),
    ],
    tests: (lines) => [
      ...named(lines, /^ (?<status>[✓×]) +(?<name>.+? > .*?)(?: \d+ms)?$/),
      ...named(lines, /^ (?<status>↓|FAIL) +(?<name>.+? > .*)$/),
    ],
  },
  mocha: {
    summaries: (lines) =>
      lines.flatMap((line, at) => {
        if (!/^ +\d+ passing \([\d.]+\w+\)$/.test(line)) return [];
        const rest = lines.slice(at + 1, at + 3).filter((next) => /^ +\d+ (pending|failing)$/.test(next));
        return countWords([line, ...rest].join());
      }),
    tests: (lines) => {
      const end = lines.findLastIndex((line) => /^ +\d+ passing \(/.test(line));
      return outline(lines.slice(0, end), /^ +(?<status>[✔✓-]|\d+\)) (?<name>.*?)(?: \([\d.]+ms\))?$/, /^ {2,}(.+)/);
    },
  },
  ava: {
    summaries: (lines) =>
      matches(lines, /^ {2}(\d+) (?:tests? (passed|failed|skipped|todo)|(known|uncaught|unhandled) \w+)$/).map(
        // It gives no count of passes once a test has failed.
        ([count, word, other], at, all) => ({
          ...countWords(`${count} ${word ?? other}`),
          ...(at === 0 &&
            !all.some(([, one]) => one === "passed") && { passed: matches(lines, /^ {2}✔ (?!\[)/).length }),
        }),
      ),
    tests: (lines) =>
      named(
        lines,
        /^ {2}(?<status>[✔✘-]) (?:\[\w+\]:? )?(?<name>.*?)(?: \([\d.]+m?s\)| (?:Test failed|Error thrown|Rejected promise).*)?$/,
      ),
  },
  jasmine: { summaries: (lines) => totals(lines, /^(\d+) specs?, (\d+ failures?.*)/) },
  rspec: { summaries: (lines) => totals(lines, /^(\d+) examples?, (\d+ failures?.*)/) },
  minitest: { summaries: (lines) => totals(lines, /^(\d+) runs, \d+ assertions, (.*)/) },
  go: {
    summaries: (lines) => {
      const tests = goTests(lines);
      const packages = matches(lines, /^(?:ok {2}|FAIL|\? {3})\t\S+(.*)/).map(([note = ""]) => note);
      // Without -v, only failures are named, and the passes cannot be counted.
      const isCounted =
        lines.some((line) => line.startsWith("=== RUN")) || packages.every((note) => note.includes("["));
      return packages.length > 0 && isCounted ? [countTests(tests)] : [];
    },
    tests: goTests,
  },
  cargo: {
    summaries: (lines) => matches(lines, /^test result: \w+\. (.*)/).map(([words]) => countWords(words)),
    tests: (lines) => named(lines, /^test (?<name>.+?)(?: \(line \d+\))? \.\.\. (?<status>ok|FAILED|ignored)\b/),
  },
  maven: {
    // The line for one class goes on with its time.
    summaries: (lines) => [
      ...matches(
        lines,
        /^(?:\[\w+\] )?Tests run: (\d+), Failures: (\d+), Errors: (\d+), Skipped: (\d+)(?:, Flakes: \d+)?$/,
      ).map(([ran, failures, errors, skipped]) =>
        ofTotal(Number(ran), { failed: Number(failures) + Number(errors), skipped: Number(skipped) }),
      ),
      ...matches(lines, /^\[INFO\] (No tests to run|Tests are skipped)\.$/).map(() => NONE),
    ],
    tests: (lines) =>
      named(lines, /^(?:\[ERROR\] )?(?!Tests run)(?<name>\S+) +(?:-- )?Time elapsed.* <<< (?<status>FAILURE|ERROR)!$/),
  },
};

function statusOf(word = ""): Status | undefined {
  return STATUSES.find(([, words]) => words.test(word))?.[0];
}

/** The groups of each line that matches. */
function matches(lines: Lines, pattern: RegExp): (string | undefined)[][] {
  return lines.flatMap((line) => {
    const match = pattern.exec(line);
    return match ? [match.slice(1)] : [];
  });
}

/** Reads "2 passed, 1 failed". */
function countWords(text = ""): TestCounts {
  const counts = { ...NONE };
  for (const [, count, word] of text.matchAll(/(\d+) ([a-z]+)/g)) {
    const status = statusOf(word);
    if (status) counts[status] += Number(count);
  }
  return counts;
}

function countTests(tests: TestResult[]): TestCounts {
  const counts = { ...NONE };
  for (const { status } of tests) counts[status]++;
  return counts;
}

function ofTotal(total: number, { failed, skipped }: Omit<TestCounts, "passed">): TestCounts {
  return { passed: Math.max(0, total - failed - skipped), failed, skipped };
}

/** For a line that gives the number of tests, and then those that did not pass. */
function totals(lines: Lines, pattern: RegExp): TestCounts[] {
  return matches(lines, pattern).map(([total, words]) => ofTotal(Number(total), countWords(words)));
}

/** A file that cannot be loaded is in no count of tests, and must not read as "0 failed". */
function withBrokenFiles(lines: Lines, summary: RegExp, broken: RegExp): TestCounts[] {
  const summaries = matches(lines, summary).map(([words]) => countWords(words));
  const repeated = lines.indexOf("Summary of all failing tests");
  const failed = matches(repeated < 0 ? lines : lines.slice(0, repeated), broken).length;
  return summaries.length > 0 ? [...summaries, { ...NONE, failed }] : [];
}

function failure(name: string): TestResult {
  return { name, status: "failed" };
}

/** `pattern` has the groups `name` and `status`. */
function named(lines: Lines, pattern: RegExp): TestResult[] {
  return lines.flatMap((line) => {
    const { name, status: word } = pattern.exec(line)?.groups ?? {};
    const status = statusOf(word);
    return name && status ? { name, status } : [];
  });
}

/** Tests that are indented under the headings of their suites. A `note` marks one as skipped or still to do. */
function outline(lines: Lines, test: RegExp, heading: RegExp): TestResult[] {
  let suites: { indent: number; name: string }[] = [];
  return lines.flatMap((line) => {
    const indent = line.search(/\S/);
    const { name, status: mark, note } = test.exec(line)?.groups ?? {};
    const title = name ?? heading.exec(line)?.[1];
    if (title === undefined) return [];
    const endsSuite = suites.some((suite) => suite.indent === indent && suite.name === name);
    suites = suites.filter((suite) => suite.indent < indent);
    const status = note ? "skipped" : statusOf(mark);
    if (status) return endsSuite ? [] : { name: [...suites.map((suite) => suite.name), title].join(" > "), status };
    suites.push({ indent, name: title });
    return [];
  });
}

function unittestFailures(lines: Lines): TestResult[] {
  return named(lines, /^(?<status>FAIL|ERROR|UNEXPECTED SUCCESS): (?<name>\S+ \([\w.]+\))/);
}

function isNodeSummary(lines: Lines, at: number): boolean {
  return /^[#ℹ] pass \d+$/.test(lines[at] ?? "") && /^[#ℹ] cancelled \d+$/.test(lines[at + 2] ?? "");
}

/** Node lists the failures once more after its summary. */
function withoutRepeats(lines: Lines): Lines {
  return lines.slice(
    0,
    lines.findLastIndex((line) => line.startsWith("ℹ suites ")),
  );
}

/** The innermost results: a result that follows more deeply indented ones only sums them up. */
function tapTests(lines: Lines): TestResult[] {
  let suites: { indent: number; name: string }[] = [];
  let lastIndent = 0;
  return lines.flatMap((line) => {
    const [, space = "", suite, verdict, rest = ""] =
      /^( *)(?:# Subtest: (.*)|(ok|not ok) \d+(?: -)? ?(.*))$/.exec(line) ?? [];
    if (suite === undefined && verdict === undefined) return [];
    const indent = space.length;
    suites = suites.filter((one) => one.indent < indent);
    if (suite !== undefined) suites.push({ indent, name: suite });
    if (verdict === undefined) return [];
    const sumsUp = indent < lastIndent;
    lastIndent = indent;
    const [title = "", note = ""] = rest.split(/(?:^| )# /);
    const status = /^(skip|todo)/i.test(note) ? "skipped" : verdict === "ok" ? "passed" : "failed";
    return sumsUp ? [] : { name: [...suites.map(({ name }) => name), title].join(" > "), status };
  });
}

/** A package is named after its tests. One that fails with no test to blame, as when it does not compile, is one failure. */
function goTests(lines: Lines): TestResult[] {
  let pending: TestResult[] = [];
  return lines.flatMap((line) => {
    pending.push(...named([line], /^ *--- (?<status>PASS|FAIL|SKIP): (?<name>\S+) \(/));
    const [, verdict, path] = /^(ok {2}|FAIL)\t(\S+)/.exec(line) ?? [];
    if (!path) return [];
    const tests = pending.map(({ name, status }) => ({ name: `${path}.${name}`, status }));
    pending = [];
    return verdict === "FAIL" && !tests.some(({ status }) => status === "failed") ? [...tests, failure(path)] : tests;
  });
}
