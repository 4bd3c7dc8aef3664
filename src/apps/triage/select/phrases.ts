// What kind of thing a line of a build says. The wording rules tell that a line is about a failure; these tell a line
// that gives the reason from one that only announces, counts or passes on the failure.

interface Phrase {
  /** The line is of this kind if any of them matches. */
  patterns: RegExp[];
  /** Lines of this kind. They are its tests, and each pattern has one. */
  examples: string[];
}

const phrase = (...rows: [pattern: RegExp, example: string][]): Phrase => ({
  patterns: rows.map(([pattern]) => pattern),
  examples: rows.map(([, example]) => example),
});

export const PHRASE_NAMES = [
  "failedTest",
  "assertion",
  "exception",
  "compileError",
  "location",
  "missing",
  "denied",
  "crash",
  "timeout",
  "stalled",
  "difference",
  "gaveUp",
  "failedTally",
  "passedTally",
  "heading",
  "warning",
  "advice",
  "retry",
  "timing",
] as const;

export type PhraseName = (typeof PHRASE_NAMES)[number];

export const PHRASES: Record<PhraseName, Phrase> = {
  failedTest: phrase(
    [/^\s*(?:--- )?(?:FAIL|FAILED):? +\S|^\s*not ok\b/, "--- FAIL: TestTotal (0.01s)"],
    [
      /.{4} (?:\.{3} ?|\[|\*{3} |<<< )?(?:FAIL|FAILED|FAILURE!|ERROR!)(?:\]| \*{3})?(?: +[[(].{1,20})?$/,
      "CartTest > total FAILED",
    ],
    [/^\s*(?:\[\w{1,8}\] +)?(?:[✗✘✖✕×❌●]|\[-\]|\[ +FAILED +\]) +[^\d\s]/, "  ● cart › adds an item"],
    [/^\W{0,8}\d{1,3}(?:\)(?: |$)|\. (?:Failure|Error))/, "  1) Cart adds an item"],
    [/^_{3,} \S.* _{3,}$|^-{4} \S+ stdout -{4}$/, "____ test_total ____"],
    [/^\s*(?:Failure|Error):$|^#\s+Failed test|^ERROR: test/, "Failure:"],
  ),
  assertion: phrase(
    [/assert(?:ion|ing)?(?:error|failed|\b)|Failure\/Error/i, "AssertionError: 1 != 2"],
    [/^\W*(?:expect(?:ed|ing)|actual|received|got|want(?:ed)?|left|right)\b/i, "  Expected: 3"],
    [
      /\bexpected\b.{1,200}\b(?:but|got|to|actual|found|was)\b|\b(?:not equal|did not match|does not match|should (?:be|have))\b/i,
      "expected 3 but was 4",
    ],
  ),
  exception: phrase(
    [/\w(?:Error|Exception)\)?:? +[^\s=({]|^\s*(?:E +)?[\w.$:\\]+(?:Error|Exception):?$/, "KeyError: 'price'"],
    [/\bpanic: |\bpanicked at\b/, "panic: index out of range"],
  ),
  compileError: phrase(
    [/\.\w{1,6}[:(] ?\[?\d+.{0,16}\b(?:error|Error)\b/, "cart.c:4:1: error: unknown type"],
    [
      /\b(?:error|ERROR)\]?:? +\S+\.\w{1,6}[:(]\[?\d|^\s*\d+:\d+ +(?:error|✖) /,
      "[ERROR] /src/Cart.java:[4,1] cannot find symbol",
    ],
    [
      /^error\[\w+\]|\berror [A-Z]{1,5}\d{3,5}\b|undefined reference to|(?:syntax|parse) ?error/i,
      "error[E0425]: cannot find value",
    ],
  ),
  location: phrase([
    /^\s*[^\s:]+\.\w{1,6}: ?\d+(?::\d+)?:? +\S|^\s*\d+:\d+\s+\S|\bline \d+[:,] \S/,
    "cart.py:4:80: E501 line too long",
  ]),
  missing: phrase(
    [
      /\b(?:not found|no such|does not exist|not (?:available|installed|defined)|unavailable|undefined|unknown|missing)\b|\bno \S+(?: \S+)? found/i,
      "sh: yarn: not found",
    ],
    [
      /\b(?:could not|couldn't|cannot|can't|unable to|failed to) (?:find|locate|resolve|load|open|fetch|download|import)/i,
      "Could not resolve left-pad",
    ],
  ),
  denied: phrase([
    /\b(?:denied|refused|forbidden|unauthorized|invalid|illegal|unsupported|incompatible|conflicts?)\b/i,
    "Permission denied",
  ]),
  crash: phrase(
    [
      /segmentation fault|core dumped|out of memory|no space left|\bSIG(?:SEGV|ABRT|BUS|KILL)\b|Sanitizer: |DATA RACE/i,
      "==1==ERROR: AddressSanitizer: heap-use-after-free",
    ],
    [/\bfatal(?: \w+)?(?: error)?:|\bKilled\b/i, "fatal: bad object"],
  ),
  timeout: phrase([/\btimed out\b|\btimeout (?:of|exceeded|after)|deadline exceeded/i, "Test timed out after 60 s"]),
  stalled: phrase([
    /no output has been received|with no output|exceeded the maximum|log length has exceeded/i,
    "No output has been received in the last 10m0s",
  ]),
  difference: phrase([/^\s*(?:[-+] ?[^-+\s]|@@ |diff )/, "- total: 3"]),
  gaveUp: phrase(
    [
      /\bexit(?:ed)?(?: with)?(?: exit)? ?(?:code|status)\b|\bexited with \d|\bnon-?zero\b|returned \d+ exit/i,
      "Process completed with exit code 1.",
    ],
    [/make(?:\[\d+\])?: \*\*\* \[|recipe for target|^npm (?:ERR!|error)|ELIFECYCLE/, "make: *** [all] Error 2"],
    [
      /\b(?:build|tests?|command|job|task|compilation|run|script|step)s? (?:has |have )?(?:failed|failure|errored)\b|\baborted\b|\baborting\b/i,
      "BUILD FAILED",
    ],
    [
      /Failed (?:building wheel|to build)\b|subprocess-exited-with-error|did not (?:run|complete) successfully|finished with status 'error'|metadata-generation-failed|Could not build wheels|Encountered error while/,
      "ERROR: Failed building wheel for cart",
    ],
    [/Failed to execute goal|Execution failed for|could not compile|^FAIL(?:\t|$)/, "error: could not compile `cart`"],
  ),
  failedTally: phrase([
    /\b[1-9]\d* (?:\w+ )?(?:failed|failing|failures?|errors?|problems?|offen[cs]es?|violations?)\b|\b(?:failures?|failed|errors?) ?[:=] *[1-9]/i,
    "12 examples, 1 failure",
  ]),
  passedTally: phrase([
    /\b0 (?:failed|failures)\b|\bfailures[:=] ?0\b|^OK(?: \(|$)|\bBUILD SUCCESS|^ok\s+\S+\s+[\d.]+s|\ball \w* ?(?:tests )?passed/i,
    "12 examples, 0 failures",
  ]),
  heading: phrase(
    [
      /^\W*(?:\w+\] )?(?:failures|errors|failed (?:tests?|examples)(?: summary)?|failing tests|tests in error|what went wrong|compilation error)\W*$/i,
      "Failures:",
    ],
    [/^\s*Traceback \(most/, "Traceback (most recent call last):"],
  ),
  warning: phrase([/\bwarn(?:ing)?\b|deprecat/i, "warning: unused variable"]),
  advice: phrase([
    /\b(?:for more (?:info|details)|re-?run|run with|see (?:also|above|the|https?)|visit https?|please (?:see|refer|report|check))|\b(?:note|help|hint):/i,
    "Run with --stacktrace for more",
  ]),
  timing: phrase([/\b(?:total time|finished (?:in|at)|done in|duration):? +\d/i, "[error] Total time: 12 s"]),
  retry: phrase([/\bretry(?:ing)?\b|\bignor(?:ed|ing)\b|\bskipp(?:ed|ing)\b|falling back/i, "fetch failed, retrying"]),
};

/** The kinds that a line is of. */
export function phrasesIn(text: string): PhraseName[] {
  return PHRASE_NAMES.filter((name) => PHRASES[name].patterns.some((pattern) => pattern.test(text)));
}
