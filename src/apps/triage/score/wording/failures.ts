// How programs say that something went wrong.
import type { Rule, SignalRule } from "./rule.js";

/** The program is gone, or the machine has run out of something. */
export const CRASHES: readonly SignalRule[] = [
  {
    name: "segmentation fault",
    pattern: /\b[Ss]egmentation fault|\bsegfault\b|core dumped/,
    example: "Segmentation fault (core dumped)",
    cues: "segme|segfa|dumpe",
  },
  {
    name: "fatal signal",
    pattern: /\bSIG(?:SEGV|ABRT|BUS|ILL|KILL)\b/,
    example: "worker got SIGABRT",
    cues: "sigse|sigab|sigbu|sigil|sigki",
  },
  {
    name: "out of memory",
    pattern: /\bOOMKilled|\boom-kill|[Oo]ut of [Mm]emory|OutOfMemoryError/,
    example: "Reason: OOMKilled",
    cues: "kille|m-kil|of me|error",
  },
  {
    name: "killed by the system",
    pattern: /(?:^|\d )Killed\b/,
    example: "run.sh: line 4:  812 Killed  ./train",
    cues: "kille",
  },
  {
    name: "panic",
    pattern: /\bpanic: |\bpanicked at\b|\b[Kk]ernel panic/,
    example: "panic: runtime error: index out of range",
    cues: "panic",
  },
  {
    name: "fatal",
    pattern: /\b[Ff]atal(?: \w{1,12})? error\b|\bfatal: |\bFATAL\b/,
    example: "fatal: not a git repository",
    cues: "fatal",
  },
  {
    name: "full disk",
    pattern: /No space left on device/,
    example: "write /data/1: No space left on device",
    cues: "no sp",
  },
  {
    name: "sanitizer",
    pattern: /Sanitizer: |DATA RACE/,
    example: "==12==AddressSanitizer: heap-use-after-free",
    cues: "tizer|ta ra",
  },
  {
    name: "stack overflow",
    pattern: /\b[Ss]tack overflow/,
    example: "thread 'main' hit a stack overflow",
    cues: "k ove",
  },
  { name: "deadlock", pattern: /\bdeadlock detected/, example: "deadlock detected in pool 2", cues: "adloc" },
  {
    name: "unhandled exception",
    pattern: /[Uu]n(?:handled|caught) ?(?:[Ee]xception|[Pp]romise|[Rr]ejection|\w{0,20}Error)/,
    example: "Unhandled rejection at checkout",
    cues: "nhand|ncaug",
  },
  {
    name: "CI limit",
    pattern:
      /No output has been received|exceeded the maximum (?:time|log|execution)|[Ll]og length (?:has )?exceeded|[Bb]uild timed out/,
    example: "The job exceeded the maximum time limit",
    cues: "no ou|xceed|ed ou",
  },
];

/** How compilers, test runners, linters and package managers report one failure. */
export const DIAGNOSTICS: readonly SignalRule[] = [
  {
    name: "labelled error",
    pattern: /(?:^|[\s:\])>])(?:[Ee]rror|ERROR)(?: ?\[[\w-]{1,20}\]| [A-Z]{1,5}\d{2,5}| \(\w{1,20}\))? ?[:!]/,
    example: "main.c:14:5: error: expected ';'",
    cues: "error",
  },
  {
    name: "error at the start",
    pattern: /^\s*error |^ERROR in |^Error in |\bCMake Error/,
    example: "error Command failed with exit code 1.",
    cues: "error",
  },
  {
    name: "tagged error",
    pattern: /##\[error\]|^::error|\[(?:error|ERROR)\]/,
    example: "[error] Main.scala:3: not found: value x",
    cues: "error",
  },
  {
    name: "exception",
    pattern: /\b(?:[A-Z]\w{0,60})?(?:Error|Exception|Failure)(?:\]?: |:$)/,
    example: "TypeError: x is not a function",
    cues: "error|xcept|failu",
  },
  {
    name: "qualified exception",
    pattern: /^\s*(?:[\w$]{1,40}(?:\.|::|\\)){1,12}\w{0,60}(?:Error|Exception)\b(?![.(])/,
    example: "java.lang.NullPointerException",
    cues: "error|xcept",
  },
  {
    name: "start of a trace",
    pattern: /^Traceback \(most|^Exception in thread|^\s*Caused by:/,
    example: "Traceback (most recent call last):",
    cues: "aceba|xcept|sed b",
  },
  { name: "pytest's detail", pattern: /^E {2,}\S/, example: "E   assert 1 == 2", cues: "^e  " },
  { name: "apt and Kotlin", pattern: /^[Ee]: \S/, example: "E: Unable to locate package libfoo", cues: "^e: " },
  { name: "Elixir", pattern: /^\s*\*\* \(\w/, example: "** (Mix) Could not compile dependency :jiffy", cues: "** (" },
  { name: "R", pattern: /^Execution halted/, example: "Execution halted", cues: "halte" },
  {
    name: "TeX",
    pattern: /^! (?:Undefined|LaTeX|Package|Missing|Emergency)/,
    example: "! Undefined control sequence.",
    cues: "! und|! lat|! pac|! mis|! eme",
  },
  {
    name: "failed test",
    pattern: /\bFAIL(?:ED|URES?)?\b|\.{3}Failed$|^#\s+Failed test/,
    example: "--- FAIL: TestParse (0.00s)",
    cues: "fail",
  },
  { name: "TAP", pattern: /^\s*not ok\b/, example: "not ok 4 - parses dates", cues: "ot ok" },
  {
    name: "cross",
    pattern: /^\s*(?:\[\w{1,8}\] +)?[✗✘✖✕×❌⨯] /,
    example: "  ✗ keeps the order",
    cues: "^{✗✘✖✕❌⨯}{ \u001b}|^×{ \u001b}",
  },
  { name: "Jest", pattern: /^\s*● (?!Console)/, example: "  ● cart › adds an item", cues: "^●{ \u001b}" },
  {
    name: "heading of failures",
    pattern: /Failure\/Error|^\s*(?:Failures?|Failed(?: \w{1,10})?|Errors?):/,
    example: "Failed tests:",
    cues: "fail|error",
  },
  {
    name: "numbered failure",
    pattern: /^\s*\d{1,3}\) (?:Failure|Error|test )/,
    example: "  1) test adds an item (CartTest)",
    cues: "fail|error|) tes",
  },
  {
    name: "command to run a test again",
    pattern: /^rspec \.|^cucumber \S+:\d/,
    example: "rspec ./spec/user_spec.rb:12 # User is valid",
    cues: "rspec|ucumb",
  },
  { name: "pytest's heading", pattern: /^_{3,} \S.{0,200} _{3,}$/, example: "____ test_total ____", cues: "___ " },
  {
    name: "dotnet test",
    pattern: /^\s*Failed [\w.]{3,200}(?: \[|$)/,
    example: "  Failed Shop.CartTests.Adds [3 ms]",
    cues: "fail",
  },
  {
    name: "ESLint and PHP_CodeSniffer",
    pattern: /^\s*\d+:\d+ +error |^\s*\d+ \| ERROR/,
    example: "  3:7  error  'x' is never used",
    cues: "error",
  },
  {
    name: "RuboCop",
    pattern: /^\S{1,200}:\d+:\d+: [CEFW]: /,
    example: "app/cart.rb:3:1: C: Style/Documentation",
    cues: ": {cefw}: ",
  },
  {
    name: "Elm",
    pattern: /^-- [A-Z ]{0,30}(?:ERROR|MISMATCH|PROBLEM|NOT FOUND)[A-Z ]{0,30} -{4}/,
    example: "-- TYPE MISMATCH ---------- src/Main.elm",
    cues: "error|ismat|roble|ot fo",
  },
  {
    name: "linker",
    pattern: /undefined reference to|cannot find symbol|Undefined symbols/,
    example: "main.o: undefined reference to `init'",
    cues: "undef|annot",
  },
  { name: "assertion", pattern: /[Aa]ssertion .{0,200}failed/, example: "Assertion `n > 0' failed.", cues: "fail" },
  {
    name: "kind of error",
    pattern: /\b(?:[Ss]yntax|[Pp]arse|[Cc]ompil(?:e|ation)|[Tt]ype) error\b/,
    example: "run.sh: line 2: syntax error near `fi'",
    cues: "error",
  },
  { name: "crash loop", pattern: /CrashLoopBackOff/, example: "shop-0   0/1   CrashLoopBackOff   7", cues: "crash" },
  {
    name: "JUnit's XML among other lines",
    pattern: /<(?:error|failure) (?:message|type)=|<testsuites? .{0,300}(?:errors|failures)="[1-9]/,
    example: '<error message="no fixture" type="IOError"/>',
    cues: "error|failu",
  },
  { name: "missing command", pattern: /command not found/, example: "sh: 1: tsc: command not found", cues: "nd no" },
  {
    name: "Gradle and Maven",
    pattern: /What went wrong|Execution failed for|Failed to execute goal/,
    example: "* What went wrong:",
    cues: "nt wr|fail",
  },
  {
    name: "dependencies",
    pattern:
      /unmet dependencies|could not be resolved|nothing provides|No match(?:ing)? (?:for argument|package|distribution|version)/,
    example: "nothing provides libfoo.so.1",
    cues: "unmet|uld n|othin|no ma",
  },
];

/** Diagnostics that are known by their file's name, and so are looked for before paths are taken out of the line. */
export const LINT_FINDINGS: readonly SignalRule[] = [
  {
    name: "Python's linters",
    pattern: /^\S{1,200}\.(?:py|pyi|ipynb):\d+:\d+: (?:[CEFW]\d{0,4}:? |[A-Z]{1,4}\d{3})/,
    example: "shop/cart.py:3:1: F401 'os' imported but unused",
    cues: ".py:#|pyi:#|ynb:#",
  },
];

/** A count of failures, in any case. */
export const TALLIES: readonly SignalRule[] = [
  {
    name: "count, then word",
    pattern:
      /\b[1-9]\d{0,6} (?:(?:tests?|specs?|examples?|checks?|of \d+(?: tests)?) )?(?:failed|failing|failures?|errors?|errored|problems?|offen[cs]es?|violations?)\b/i,
    example: "  3 failing",
    cues: "fail|error|roble|offen|viola",
  },
  {
    name: "word, then count",
    pattern: /\b(?:failures?|failed|errors?) ?[:=] {0,8}[1-9]|\bthere (?:was|were) \d+ (?:failure|error)/i,
    example: "Tests run: 9, Failures: 2",
    cues: "fail|error",
  },
];

/** The word by itself, where it is no level. */
export const BARE_ERRORS: readonly SignalRule[] = [
  { name: "ERROR", pattern: /(?<![\w.=-])ERROR(?![\w.-])/, example: "step 4 ... ERROR", cues: "error" },
];

/** An HTTP status from 500 up, in any case. */
export const SERVER_ERRORS: readonly SignalRule[] = [
  {
    name: "access log",
    pattern: /HTTP\/[123](?:\.[01])?"? {1,2}5\d\d\b/i,
    example: '"GET /cart HTTP/1.1" 502 17',
    cues: '" 5##|{0123} 5##|  5##',
  },
  {
    name: "status field",
    pattern: /\bHTTP 5\d\d\b|(?<!sub|win32-)(?:status|response)(?:[_ ]?code)?(?:"?[:=] ?"?| )5\d\d\b/i,
    example: "handled /cart status=503",
    cues: '{pse"}{ =}5##|{pse"}:5##|{:=\\ }"5##|{:=} 5##',
  },
  {
    name: "status and its name",
    pattern: /\b50[0-4] (?:Internal|Bad Gate|Service Un|Gateway)/i,
    example: "upstream said 502 Bad Gateway",
    cues: "50# {ibsg}",
  },
  { name: "HAProxy", pattern: /\/\d+ 5\d\d \d+ - /i, example: "shop/web1 0/0/1/-1/3 503 212 - - sH--", cues: "# 5##" },
  {
    name: "AWS load balancer",
    pattern: /(?: -?\d{1,4}(?:\.\d{1,6})?){3} 5\d\d (?:\d{3}|-) \d+ \d+ /i,
    example: '192.0.2.9:80 0.000 -1 -1 504 - 34 366 "GET /"',
    cues: "# 5##",
  },
  {
    name: "method, path and status",
    pattern:
      /\b(?:GET|POST|PUT|PATCH|DELETE|HEAD)[ ,\t]\S{0,300}[ ,\t](?:- |-> )?50[0-4](?![^ \t,"])(?! ?(?:ms|bytes))/i,
    example: "GET /cart 500 12 ms",
    cues: '{ ,\tmt}50{01234}{ ,\t"\r\n\u001b\\}',
  },
  { name: "Gin", pattern: /\| 50[0-4] \|/i, example: "[GIN] 09:00:00 | 500 | 1.2ms | GET /cart", cues: " 50# " },
];

/** A failure told in a sentence, in any case. */
export const FAILURES: readonly SignalRule[] = [
  {
    name: "word of failure",
    pattern: /(?<![\w.-])(?:failed|failure|errored|aborted|aborting|crashed|timed out|killed)(?![\w-])/i,
    example: "upload failed",
    cues: "fail|error|abort|crash|ed ou|kille",
  },
  {
    name: "npm and make",
    pattern: /\bERR!|\bmake(?:\[\d+\])?: \*\*\*/i,
    example: "make: *** No rule to make target 'all'",
    cues: "err!|: ***",
  },
  {
    name: "refusal",
    pattern:
      /\b(?:connection (?:refused|reset)|permission denied|access denied|broken pipe|deadline exceeded|no such file|unreachable|unresolved)/i,
    example: "dial tcp 192.0.2.4:5432: connection refused",
    cues: "on re|denie|ken p|xceed|no su|unrea|unres",
  },
  {
    name: "exhausted system",
    pattern: /\b(?:quota exceeded|read-only file system|too many open files|i\/o error|blocked for more than \d)/i,
    example: "open /data/1: too many open files",
    cues: "xceed|nly f|oo ma|error|ocked",
  },
  {
    name: "exit code",
    pattern:
      /\b(?:exit(?:ed)?(?: with)?(?: exit)?(?: code| status)?|returned (?:code|status))[:= ]{1,2}-?[1-9]|\bnon-?zero (?:exit|code|status)/i,
    example: "worker exited with code 3",
    cues: "exit|urned|non-z|nonze",
  },
  {
    name: "field of errors",
    pattern: /"errors?": ?(?:"\w|true|\{ ?"|\[ ?[{"])/i,
    example: '{"error":"no such order"}',
    cues: "error",
  },
  {
    name: "state of a container",
    pattern:
      /\bexit_?code"?[:=] {0,8}[1-9]|\breason"?[:=] {0,8}"?(?:Evicted|(?:\w{1,30})?Error|DeadlineExceeded|ContainerCannotRun)\b/i,
    example: '"exitCode": 137,',
    cues: "exit|victe|error|xceed|annot",
  },
  {
    name: "could not",
    pattern:
      /\b(?:could not|couldn't|cannot|can't|unable to) (?:find|open|load|resolve|connect|read|write|locate|create|access|compile|parse|import|install|start|allocate|satisfy)/i,
    example: "unable to open /etc/shop.conf",
    cues: "uld n|uldn'|annot|an't |unabl",
  },
  {
    name: "socket error",
    pattern: /\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|ADDRINUSE)\b/i,
    example: "connect ECONNREFUSED 192.0.2.4:80",
    cues: "nnref|nnres|medou|enotf|eaddr",
  },
  {
    name: "timeout",
    pattern:
      /\btimeout (?:exceeded|expired|waiting|after|while)|\b(?:i\/o|read|connect(?:ion)?|request|upstream) timeout\b/i,
    example: "read tcp 192.0.2.4:80: i/o timeout",
    cues: "out e|out w|ut af|{odtnm} tim",
  },
  {
    name: "formatter",
    pattern: /\bwould (?:be )?reformat|^Diff in /i,
    example: "would reformat app/models.py",
    cues: "refor|diff ",
  },
  {
    name: "undefined name",
    pattern: /\bis not defined\b|\bundefined(?::| method| variable)/i,
    example: "./main.go:9:2: undefined: cart",
    cues: "ot de|undef",
  },
  {
    name: "Kubernetes",
    pattern: /\b(?:ImagePullBackOff|ErrImagePull|FailedScheduling|FailedMount|Back-off restarting|Evicted {2})/i,
    example: "shop-0   0/1   ImagePullBackOff   0",
    cues: "ullba|errim|fail|k-off|victe",
  },
  {
    name: "failure in other languages",
    pattern: /fehlgeschlagen|a échoué|ha fallado|falhou|не удалось|失败(?![:：数]? ?0)|失敗しました|실패했/i,
    example: "数据库连接失败",
    cues: "fehlg|échou|ha fa|falho|уда|УДА|失败|失敗|실패",
  },
];

/** Lines that go with a failure, or hint at one, in any case. They draw a window their way, and start none. */
export const HINTS: readonly Rule[] = [
  {
    name: "word of trouble",
    pattern:
      /(?<![\w.-])(?:errors?|exceptions?|fail(?:s|ing|ures)?|cannot|can't|could not|couldn't|unable to|not found|no such|does not exist|invalid|illegal|missing|mismatch(?:ed)?)(?![\w-])/i,
    example: "the header is missing",
  },
  {
    name: "word of refusal",
    pattern:
      /\b(?:unexpected|undefined|unknown|unsupported|unavailable|unauthorized|forbidden|denied|refused|conflicts?|incompatible|corrupt(?:ed)?|exceeded|terminated)\b/i,
    example: "unknown option",
  },
  { name: "comparison", pattern: /^[\s#]*(?:expected|received|actual|got|but was)\b/i, example: "  Expected: 3" },
  { name: "numbered item", pattern: /^\s*\d{1,3}\) \S/i, example: "  2) adds an item" },
  {
    name: "place in a file",
    pattern: /^\s{0,8}[^\s:]{0,200}[a-z_]:\d+(?::\d+)?: |^\s+\d+:\d+ +warning /i,
    example: "cart_test:31: 4 is not 3",
  },
  { name: "diff", pattern: /^(?:diff --git|@@ -\d)/i, example: "@@ -1,3 +1,3 @@" },
];

/** What makes a rare line worth a look in a log that is otherwise routine, in any case. */
export const UNEASY_WORDS: readonly Rule[] = [
  {
    name: "loss",
    pattern:
      /\b(?:lost|los(?:ing|s)|dropp(?:ed|ing)|discard(?:ed|ing)|evict(?:ed|ing)|reject(?:ed|ing)|expired|revoked|disconnected|gone|(?:link|is|went) down)\b/,
    example: "lease lost",
  },
  {
    name: "standstill",
    pattern:
      /\b(?:stuck|stalled|hung|blocked|frozen|paus(?:ed|ing)|waiting for (?:a )?lock|not responding|no (?:response|longer|more)|giving up|stepping down|offline)\b/,
    example: "consumer paused",
  },
  {
    name: "shortage",
    pattern:
      /\b(?:full|exhausted|insufficient|too many|out of|limit reached|throttl(?:ed|ing)|overload(?:ed)?|saturated|low on)\b/,
    example: "pool exhausted",
  },
  {
    name: "fallback",
    pattern:
      /\b(?:read-only|degraded|fall(?:ing)? ?back|fail(?:ing)? over|roll(?:ed|ing) back|circuit (?:breaker )?open(?:ed)?|disabl(?:ed|ing)|unhealthy|safe mode|remounting|split.brain|skew)\b/,
    example: "switching to read-only mode",
  },
];
