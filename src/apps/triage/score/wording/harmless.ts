// What only looks as if something went wrong, and what goes with a failure and does not tell of it.
import type { Rule } from "./rule.js";

/** The whole line is harmless. */
export const HARMLESS_LINES: readonly Rule[] = [
  {
    name: "passing test, marked first",
    pattern:
      /^\s*(?:[✓✔√]|ok\b|PASS(?:ED)?\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|\[ +(?:OK|RUN|PASSED) +\]|SKIP|XFAIL)/,
    example: "  ✓ fails when the token has expired",
  },
  {
    name: "passing test, marked last",
    pattern:
      /(?:\.\.\. ?|\s)(?:ok|OK|ignored|skipped|PASSED|SKIPPED|XFAIL|Passed|Skipped)(?:\s+[[(][^\])]{0,40}[\])]|\s+[\d.]+ sec)?$/,
    example: "test parse::failed_input ... ok",
  },
  {
    name: "passing test of pytest-xdist, XCTest or unittest",
    pattern: /\] (?:PASSED|SKIPPED|XFAIL) |^Test Case .{1,300} (?:passed|started)|\.\.\. expected failure$/,
    example: "[gw1] PASSED tests/test_api.py::test_error",
  },
  {
    name: "echoed command",
    pattern: /^(?:\$|\+{1,4}) (?! )|^\[command\]|^##\[(?:group|debug|command)\]|^\s*(?:echo|if \[|export) /,
    example: '+ echo "ERROR: deploy failed"',
  },
  {
    name: "progress of a build",
    pattern:
      /^\s*(?:\[INFO\] )?(?:Download(?:ing|ed)|Compiling|Checking|Fetching|Installing|Unpacking|Collecting|Using|Adding) (?!.{0,300}(?:[Ff]ailed|FAIL|[Ee]rror:))/,
    example: "   Compiling failure v0.1.8",
  },
  {
    name: "progress of configure, apt or pip",
    pattern:
      /^(?:checking |Get:\d|Setting up |Selecting previously|Preparing to unpack|Requirement already|-- (?:Looking|Performing))/,
    example: "checking for error_at_line... yes",
  },
  {
    name: "compiler's command line",
    pattern: /^\s*(?:\S{0,80}\/)?(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|libtool:) (?:-|compile|link)/,
    example: "cc -Werror -c main.c",
  },
  {
    name: "file being copied",
    pattern: /^\s*(?:inflating|creating|copying):? /,
    example: "  inflating: docs/failure.txt",
  },
];

/** Parts of a line that hold failure words and report none, in any case. They go before the line is judged. */
export const LOOK_ALIKE_PARTS: readonly Rule[] = [
  {
    name: "none of them",
    pattern:
      /\b(?:0|no|zero|without) (?:\w{1,12} )?(?:errors?|errored|fail(?:ures?|ed|ing|s)?|warnings?|problems?|offen[cs]es|violations?|vulnerabilities|issues)\b(?!: [1-9])/i,
    example: "compiled with 0 errors",
  },
  {
    name: "empty field",
    pattern:
      /\b(?:errors?|err|fail(?:ures?|ed|s)?|warnings?|exception|timeouts?|unreachable|OOMKilled)(?:[_ ]?(?:count|rate|total))?"? {0,3}[:=] {0,8}"?(?:0(?:\.0+)?(?![\w.:])|null|<?nil>?|none|false|"")/i,
    example: "done, error=null",
  },
  {
    name: "flag or address",
    pattern: /(?<![\w-])--?[a-z][\w-]{0,40}(?:=[\w,-]{1,60})?|\bhttps?:\/\/\S{1,300}/i,
    example: "run with --on=failure",
  },
  {
    name: "path or file",
    pattern:
      /(?<!Failure|\bi)[/\\][\w@.+-]{1,80}|\b[\w-]{1,60}\.(?:go|[cm]?[jt]sx?|py|rb|rs|java|c|h|cc|[ch]pp|php|html|log|o|md|json|ya?ml)\b/i,
    example: "wrote pkg/failure/error.go",
  },
  {
    name: "foreseen failure",
    pattern:
      /\b(?:expected|known|allow(?:ed)?|ignor(?:e|ed|ing))[ _-](?:failures?|errors?)\b|\b(?:on|continue-on)[ -](?:error|failure)\b(?!:? [A-Z])/i,
    example: "restart on failure",
  },
  {
    name: "name of a feature",
    pattern:
      /\b(?:errors?|exception|failure|panic|crash)[ -](?:handl(?:ers?|ing)|report(?:er|ing)|pages?|prone|budget|tracking|recovery|rate)\b|\bfail-?(?:fast|safe|over)\b/i,
    example: "failure recovery is on",
  },
  {
    name: "setting of a timeout",
    pattern: /\btimeout(?:"?[:=] ?"?| (?:is|of|set to|to) (?![\d ]{1,8}m?s exceeded))\d+/i,
    example: "read timeout is 30",
  },
];

/** What tools print under every failure, whatever its cause. */
export const BOILERPLATE_LINES: readonly Rule[] = [
  {
    name: "npm",
    pattern:
      /^npm (?:ERR!|error)(?: *$| (?:A complete log|This is (?:probably|most likely)|There is likely|errno|argv|node|npm|Linux|Darwin| {3}|Please include|Make sure|If you do|not with|Tell the|You can get|Or if that))/,
    example: "npm ERR! A complete log of this run can be found in:",
  },
  {
    name: "Maven",
    pattern:
      /^\[ERROR\](?: *$| (?:To see the full|Re-run Maven|For more information|After correcting|-> \[Help|\[Help))/,
    example: "[ERROR] Re-run Maven using the -X switch",
  },
  {
    name: "make",
    pattern: /^make(?:\[\d+\])?: \*\*\* Waiting|\(ignored\)$/,
    example: "make: *** Waiting for unfinished jobs....",
  },
];

/** Warnings that a passing build is full of, in any case. */
export const ROUTINE_WARNINGS: readonly Rule[] = [
  { name: "deprecation", pattern: /deprecat/i, example: "left-pad is deprecated" },
  {
    name: "a build tool's warning",
    pattern: /^npm (?:WARN|warn)|^warning[ :]|: warning[ :]|^\[WARNING\]|^WARNING: |##\[warning\]|Warning: /i,
    example: "main.c:3:1: warning: unused variable",
  },
];

/** A frame of a stack trace, or a line of the source that a diagnostic quotes. */
export const FRAMES: readonly Rule[] = [
  {
    name: "Java, JavaScript, .NET and Ruby",
    pattern: /^\s+(?:at|from) \S|^\s*at [\w$.<>]+ ?\(|^\s+\.\.\. \d+ (?:more|common)/,
    example: "\tat shop.Cart.add(Cart.java:31)",
  },
  {
    name: "Python",
    pattern: /^\s+File "|^During handling of|^The above exception/,
    example: '  File "cart.py", line 3, in add',
  },
  {
    name: "C, PHP and Rust",
    pattern: /^\s*#\d+ +(?:0x|[/{[])|^\s+\d+: +(?:0x|\w+::)|^\[stacktrace\]|^[Ss]tack (?:back)?trace:/,
    example: "    #0 0x4f1c in add cart.c:31",
  },
  { name: "RSpec", pattern: /^\s+# \S+:\d+/, example: "     # ./spec/cart_spec.rb:12" },
  {
    name: "Go",
    pattern: /^goroutine \d+ \[|^created by |^[\w./*()-]{3,200}\((?:0x|\{|\.\.\.|\))|^\t\S+\.go:\d+|^\[signal /,
    example: "goroutine 1 [running]:",
  },
  {
    name: "quoted source",
    pattern: /^\s*>? {0,8}\d{0,6} +\|(?: |$)|^\s+--> |^\s*[~^]+$/,
    example: "   14 |   return total",
  },
];

/** What a healthy service prints only now and then, in any case. */
export const ORDERLY_LINES: readonly Rule[] = [
  {
    name: "start and stop",
    pattern:
      /\b(?:start(?:ed|ing)|listening|ready|shut(?:ting)? ?down|stopp(?:ed|ing)|reload(?:ed|ing)|rotat(?:ed|ing))\b/,
    example: "listening on :8080",
  },
  {
    name: "success",
    pattern: /\b(?:succe(?:ss|eded|ssful|ssfully)|complete[d]?|finished|done|passed)\b/,
    example: "full backup completed",
  },
  {
    name: "a tool's own remark",
    pattern: /^(?:-- .* --|==> .* <==|[+-] \S+ › \S+|Attaching to .*|#.*)$/,
    example: "-- Boot 4f1c --",
  },
];
