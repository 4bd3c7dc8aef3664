export type Level = "info" | "warning" | "error" | "fatal";

const NAMES: [Level, RegExp][] = [
  ["info", /^(?:i|d\d?|inf|info|information(?:al)?|dbg|debug|dbug|trace|trc|fine[rs]?t?|note|notice|verbose|log)$/i],
  ["warning", /^(?:w|wrn|warn|warning)$/i],
  ["error", /^(?:e|err|eror|erro|error|severe|fail)$/i],
  ["fatal", /^(?:f|ftl|fata|fatal|crit|critical|alert|emerg|emergency|d?panic)$/i],
];

export function levelNamed(name: string): Level | undefined {
  return NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}

export function syslogLevel(priority: number): Level {
  return priority <= 2 ? "fatal" : priority === 3 ? "error" : priority === 4 ? "warning" : "info";
}

const UPPER =
  "TRACE|DEBUG|DBG|INFO|INF|NOTICE|WARN|WARNING|WRN|ERROR|ERRO|ERR|SEVERE|FATAL|FATA|FTL|CRIT|CRITICAL|ALERT|EMERG|EMERGENCY|PANIC";
const ANY_CASE =
  "trace|debug|info|information|note|notice|warn|warning|error|err|fatal|crit|critical|alert|emerg|panic";

/** The ways to write a level. Where a line has several, the leftmost is its own and the others are quoted. */
const WRITTEN = [
  /^([IWEF])\d{4}(?:\d{4})? \d\d:|^([IDWEF]), \[\d|^(info|dbug|warn|fail|crit): \S+\[\d+\]$/,
  new RegExp(String.raw`(?:^|[\s[(<|:,;"\]]|[a-z]\.)(${UPPER})(?=$|[\s[\]):|,;">])`),
  /\b(?:level|lvl|severity|levelname)"?[=:] ?"?([a-z]{3,11})\b/i,
  new RegExp(String.raw`[[<](?:[a-z_]{1,12}:)?(${ANY_CASE}) {0,3}[\]>]`, "i"),
  new RegExp(String.raw`(?::\d\d[\d.,:+Z-]{0,17}\]?[ \t]{1,3}(?:[a-z]{1,8}\.)?|[,;\t|]"?)(${ANY_CASE})[\s,;|:"]`, "i"),
];

/** The level that a line of plain text gives itself. */
export function levelIn(text: string): Level | undefined {
  const priority = /^<(\d{1,3})>/.exec(text)?.[1];
  if (priority) return syslogLevel(Number(priority) % 8);
  const head = text.slice(0, 160);
  let first: RegExpExecArray | undefined;
  for (const form of WRITTEN) {
    const match = form.exec(head);
    if (match && match.index < (first?.index ?? head.length)) first = match;
  }
  return first && levelNamed(first[1] ?? first[2] ?? first[3] ?? "");
}
