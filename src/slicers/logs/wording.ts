// How programs say that something went wrong, and what only looks as if they did.
// Lines are cut to 600 characters before they get here, which bounds the cost of every pattern.

function anyOf(flags: string, ...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join("|"), flags);
}

/** The whole line is harmless: a passing test, a command being echoed, a download, a compiler's command line. */
export const HARMLESS: RegExp = anyOf(
  "",
  /^\s*(?:[✓✔√]|ok\b|PASS(?:ED)?\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|\[ +(?:OK|RUN|PASSED) +\]|SKIP|XFAIL)/,
  /(?:\.\.\. ?|\s)(?:ok|OK|ignored|skipped|PASSED|SKIPPED|XFAIL|Passed|Skipped)(?:\s+[[(][^\])]{0,40}[\])]|\s+[\d.]+ sec)?$/,
  /\] (?:PASSED|SKIPPED|XFAIL) |^Test Case .{1,300} (?:passed|started)|\.\.\. expected failure$/,
  /^(?:\$|\+{1,4}) (?! )|^\[command\]|^##\[(?:group|debug|command)\]|^\s*(?:echo|if \[|export) /,
  /^\s*(?:\[INFO\] )?(?:Download(?:ing|ed)|Compiling|Checking|Fetching|Installing|Unpacking|Collecting|Using|Adding) (?!.{0,300}(?:[Ff]ailed|FAIL|[Ee]rror:))/,
  /^(?:checking |Get:\d|Setting up |Selecting previously|Preparing to unpack|Requirement already|-- (?:Looking|Performing))/,
  /^\s*(?:\S{0,80}\/)?(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?|libtool:) (?:-|compile|link)|^\s*(?:inflating|creating|copying):? /,
);

/** Parts of a line that hold failure words and report none. They are removed before the line is judged. */
export const LOOK_ALIKES: RegExp = anyOf(
  "gi",
  /\b(?:0|no|zero|without) (?:\w{1,12} )?(?:errors?|errored|fail(?:ures?|ed|ing|s)?|warnings?|problems?|offen[cs]es|violations?|vulnerabilities|issues)\b(?!: [1-9])/,
  /\b(?:errors?|err|fail(?:ures?|ed|s)?|warnings?|exception|timeouts?)(?:[_ ]?(?:count|rate|total))?"? {0,3}[:=] {0,8}"?(?:0(?:\.0+)?(?![\w.:])|null|<?nil>?|none|false|"")/,
  /(?<![\w-])--?[a-z][\w-]{0,40}(?:=[\w,-]{1,60})?|\bhttps?:\/\/\S{1,300}/,
  /(?<!Failure|\bi)[/\\][\w@.+-]{1,80}|\b[\w-]{1,60}\.(?:go|[cm]?[jt]sx?|py|rb|rs|java|c|h|cc|[ch]pp|php|html|log|o|md|json|ya?ml)\b/,
  /\b(?:expected|known|allow(?:ed)?|ignor(?:e|ed|ing))[ _-](?:failures?|errors?)\b|\b(?:on|continue-on)[ -](?:error|failure)\b(?!:? [A-Z])/,
  /\b(?:errors?|exception|failure|panic|crash)[ -](?:handl(?:ers?|ing)|report(?:er|ing)|pages?|prone|budget|tracking|recovery|rate)\b|\bfail-?(?:fast|safe|over)\b/,
  /\btimeout(?:"?[:=] ?"?| (?:is|of|set to|to) (?![\d ]{1,8}m?s exceeded))\d+/,
);

export const CRASH: RegExp = anyOf(
  "",
  /\b[Ss]egmentation fault|\bsegfault\b|\bSIG(?:SEGV|ABRT|BUS|ILL|KILL)\b|core dumped|\bOOMKilled|\boom-kill|[Oo]ut of [Mm]emory/,
  /\bpanic: |\bpanicked at\b|\b[Kk]ernel panic|\b[Ff]atal(?: \w{1,12})? error\b|\bfatal: |\bFATAL\b|No space left on device|OutOfMemoryError/,
  /(?:^|\d )Killed\b|Sanitizer: |DATA RACE|[Ss]tack overflow|\bdeadlock detected|CrashLoopBackOff|[Uu]n(?:handled|caught) ?(?:[Ee]xception|[Pp]romise|[Rr]ejection|\w{0,20}Error)/,
  /No output has been received|exceeded the maximum (?:time|log|execution)|[Ll]og length (?:has )?exceeded|[Bb]uild timed out/,
);

/** The forms in which compilers, test runners, linters and package managers report one failure. */
const DIAGNOSTIC = anyOf(
  "",
  /(?:^|[\s:\])>])(?:[Ee]rror|ERROR)(?: ?\[[\w-]{1,20}\]| [A-Z]{1,5}\d{2,5}| \(\w{1,20}\))? ?[:!]|^\s*error |##\[error\]|^::error|\[(?:error|ERROR)\]/,
  /\b(?:[A-Z]\w{0,60})?(?:Error|Exception|Failure)(?:\]?: |:$)|^\s*(?:[\w$]{1,40}(?:\.|::|\\)){1,12}\w{0,60}(?:Error|Exception)\b(?![.(])/,
  /^Traceback \(most|^Exception in thread|^\s*Caused by:|^E {2,}\S|^E: |^e: |^\s*\*\* \(\w|^Error in |^Execution halted|^! [A-Z]/,
  /\bFAIL(?:ED|URES?)?\b|^\s*not ok\b|^\s*(?:\[\w{1,8}\] +)?[✗✘✖✕×❌⨯] |^\s*● (?!Console)|Failure\/Error|^\s*(?:Failures?|Failed(?: \w{1,10})?|Errors?):|\.{3}Failed$/,
  /^\s*\d{1,3}\) (?:Failure|Error|test )|^rspec \.|^cucumber \S+:\d|^#\s+Failed test|^_{3,} \S.{0,200} _{3,}$|^\s*Failed [\w.]{3,200}(?: \[|$)/,
  /^\s*\d+:\d+ +error |^\S{1,200}:\d+:\d+: (?:[CEFW]\d{0,4}:? |[A-Z]{1,4}\d{3})|^\s*\d+ \| ERROR|^ERROR in |\bCMake Error|^-- [A-Z ]{8,40} -{4}/,
  /undefined reference to|cannot find symbol|Undefined symbols|[Aa]ssertion .{0,200}failed|\b(?:[Ss]yntax|[Pp]arse|[Cc]ompil(?:e|ation)|[Tt]ype) error\b/,
  /command not found|What went wrong|Execution failed for|Failed to execute goal|unmet dependencies|could not be resolved|nothing provides|No match(?:ing)? (?:for argument|package|distribution|version)/,
);

const TALLY = anyOf(
  "i",
  /\b[1-9]\d{0,6} (?:(?:tests?|specs?|examples?|checks?|of \d+(?: tests)?) )?(?:failed|failing|failures?|errors?|errored|problems?|offen[cs]es?|violations?)\b/,
  /\b(?:failures?|failed|errors?) ?[:=] {0,8}[1-9]|\bthere (?:was|were) \d+ (?:failure|error)/,
);

export const SERVER_ERROR: RegExp = anyOf(
  "i",
  /(?:HTTP\/[\d.]{1,3}"?|\bHTTP|\b(?:status|response)(?:[_ ]?code)?"?[:=]?) {0,2}"?5\d\d\b|\b50[0-4] (?:Internal|Bad Gate|Service Un|Gateway)/,
  /\/\d+ 5\d\d \d+ - |\b(?:GET|POST|PUT|PATCH|DELETE|HEAD)[ ,\t]\S{0,300}[ ,\t](?:- |-> )?50[0-4]\b(?! ?(?:ms|bytes))|\| 50[0-4] \|/,
);

const FAILURE = anyOf(
  "i",
  /(?<![\w.-])(?:failed|failure|errored|aborted|aborting|crashed|timed out|killed)(?![\w-])|\bERR!|\bmake(?:\[\d+\])?: \*\*\*/,
  /\b(?:connection (?:refused|reset)|permission denied|access denied|broken pipe|deadline exceeded|no such file|unreachable|unresolved)/,
  /\b(?:exit(?:ed)?(?: with)?(?: exit)?(?: code| status)?|returned (?:code|status))[:= ]{1,2}-?[1-9]|\bnon-?zero (?:exit|code|status)/,
  /\b(?:could not|couldn't|cannot|can't|unable to) (?:find|open|load|resolve|connect|read|write|locate|create|access|compile|parse|import|install|start|allocate|satisfy)/,
  /\bE(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|ADDRINUSE)\b|\btimeout (?:exceeded|expired|waiting|after|while)|\b(?:i\/o|read|connect(?:ion)?|request|upstream) timeout\b|\bwould (?:be )?reformat|^Diff in |\bis not defined\b|\bundefined(?::| method| variable)/,
);

/** Lines that go with a failure, or that hint at one. They draw a window their way and do not start one by themselves. */
const HINT = anyOf(
  "i",
  /(?<![\w.-])(?:errors?|exceptions?|fail(?:s|ing|ures)?|cannot|can't|could not|couldn't|unable to|not found|no such|does not exist|invalid|illegal|missing|mismatch(?:ed)?)(?![\w-])/,
  /\b(?:unexpected|undefined|unknown|unsupported|unavailable|unauthorized|forbidden|denied|refused|conflicts?|incompatible|corrupt(?:ed)?|exceeded|terminated)\b/,
  /^[\s#]*(?:expected|received|actual|got|but was)\b|^\s*\d{1,3}\) \S|^\s{0,8}[^\s:]{0,200}[a-z_]:\d+(?::\d+)?: |^\s+\d+:\d+ +warning |^(?:diff --git|@@ -\d)/,
);

/** What tools print under every failure, whatever its cause. */
export const BOILERPLATE: RegExp = anyOf(
  "",
  /^npm (?:ERR!|error)(?: *$| (?:A complete log|This is (?:probably|most likely)|There is likely|errno|argv|node|npm|Linux|Darwin| {3}|Please include|Make sure|If you do|not with|Tell the|You can get|Or if that))/,
  /^\[ERROR\](?: *$| (?:To see the full|Re-run Maven|For more information|After correcting|-> \[Help|\[Help))/,
  /^make(?:\[\d+\])?: \*\*\* Waiting|\(ignored\)$/,
);

export const ROUTINE_WARNING: RegExp =
  /deprecat|^npm (?:WARN|warn)|^warning[ :]|: warning[ :]|^\[WARNING\]|^WARNING: |##\[warning\]|Warning: /i;

/** Weights from 0 to 1, heaviest first. */
export const WORDING: readonly (readonly [RegExp, number])[] = [
  [CRASH, 1],
  [DIAGNOSTIC, 0.9],
  [TALLY, 0.8],
  [/(?<![\w.=-])ERROR(?![\w.-])/, 0.6],
  [FAILURE, 0.55],
  [HINT, 0.18],
];

/** A frame of a stack trace, or a line of the source that a diagnostic quotes. */
export const FRAME: RegExp = anyOf(
  "",
  /^\s+(?:at|from) \S|^\s*at [\w$.<>]+ ?\(|^\s+File "|^\s*#\d+ +(?:0x|[/{[])|^\s+\.\.\. \d+ (?:more|common)|^\s+\d+: +(?:0x|\w+::)|^\s+# \S+:\d+/,
  /^goroutine \d+ \[|^created by |^[\w./*()-]{3,200}\((?:0x|\{|\.\.\.|\))|^\t\S+\.go:\d+|^\[stacktrace\]|^[Ss]tack (?:back)?trace:|^\[signal /,
  /^\s*>? {0,8}\d{0,6} +\|(?: |$)|^\s+--> |^\s*[~^]+$|^During handling of|^The above exception/,
);
