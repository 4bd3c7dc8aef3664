export type Level = "info" | "warning" | "error" | "fatal";

/** From the mildest up. */
const LEVELS: readonly Level[] = ["info", "warning", "error", "fatal"];

/** The words that are taken for a level wherever one may stand in a line. */
export const LEVEL_WORDS: Record<Level, string[]> = {
  info: words(
    "trace debug dbg info inf information notice informationen informations información informação 信息 情報 정보",
  ),
  warning: words(
    "warn warning wrn warnung avertissement advertencia aviso avviso waarschuwing varning ostrzeżenie uyarı",
    "предупреждение 警告 경고",
  ),
  error: words(
    "error erro err severe fehler schwerwiegend erreur errore grave fout błąd hata",
    "ошибка помилка 错误 錯誤 严重 エラー 重大 오류 에러 심각",
  ),
  fatal: words(
    "fatal fata ftl crit critical alert emerg emergency panic kritisch critique crítico fatale panik panique",
    "критическая критический паника 致命 致命错误 致命的 치명적",
  ),
};

/** These mean a level only in a field that holds nothing else. */
const FIELD_WORDS: Record<Level, string[]> = {
  info: words("i d d1 d2 d3 d4 d5 informational dbug trc fine finer finest note verbose log normal"),
  warning: words("w"),
  error: words("e eror fail"),
  fatal: words("f dpanic"),
};

function words(...lists: string[]): string[] {
  return lists.join(" ").split(" ");
}

const BY_WORD = new Map(
  LEVELS.flatMap((level) =>
    [...LEVEL_WORDS[level], ...FIELD_WORDS[level]].map((word) => [word.toUpperCase(), level] as const),
  ),
);

export function levelNamed(name: string): Level | undefined {
  return BY_WORD.get(name.toUpperCase());
}

export function syslogLevel(priority: number): Level {
  return priority <= 2 ? "fatal" : priority === 3 ? "error" : priority === 4 ? "warning" : "info";
}

export function isWorse(level: Level | undefined, than: Level | undefined): boolean {
  return LEVELS.indexOf(level ?? "info") > LEVELS.indexOf(than ?? "info");
}

const WORDS = Object.values(LEVEL_WORDS).flat();
const UPPER = WORDS.join("|").toUpperCase();
/** `inf` and `dbg` in lower case are more often something else. */
const ANY_CASE = [...WORDS.filter((word) => !/^(?:inf|dbg)$/.test(word)), "note"].join("|");

/** The ways to write a level. Where a line has several, the leftmost is its own and the others are quoted. */
const WRITTEN = [
  // glog, Ruby's logger, .NET's console and Android's logcat.
  /^([IWEF])\d{4}(?:\d{4})? \d\d:|^([IDWEF]), \[\d|^(info|dbug|warn|fail|crit): \S+\[\d+\]$|^\d\d-\d\d [\d:.]{12} +\d+ +\d+ ([IDWEF]) /,
  // ERROR, [ERROR], app.ERROR:
  new RegExp(String.raw`(?:^|[\s[(<|:,;"\]【]|[a-z]\.)(${UPPER})(?=$|[\s[\]):：】|,;">])`),
  // level=error
  /\b(?:level|lvl|severity|levelname|at(?==))"?[=:] ?"?([a-z]{3,11})\b/i,
  // [error], <warn>, [core:crit]
  new RegExp(String.raw`[[<](?:[a-z_]{1,12}:)?(${ANY_CASE}) {0,3}[\]>]`, "i"),
  // After a time, or in a column.
  new RegExp(
    String.raw`(?::\d\d[\d.,:+Z-]{0,17}\]?[ \t]{1,3}(?:[a-z]{1,8}\.)?|[,;\t|]"?)(${ANY_CASE})(?!":)[\s,;|:"]`,
    "i",
  ),
  // A column of kubectl's events, or of PowerShell's.
  /^\d.{0,60}? (Normal|Information|Warning|Error|Critical) {2}/,
];

/** The start of a message that is another program's line, as in `level=info msg="ERROR ..."`. */
const CARRIED = /\b(?:msg|message|line|log)="?(?:\[?(ERROR|FATAL|CRITICAL)\b|([EF])\d{4} |level=(error|fatal))/;

/** The level that a line of plain text gives itself. */
export function levelIn(text: string): Level | undefined {
  const head = text.slice(0, 160);
  let first: RegExpExecArray | undefined;
  for (const form of WRITTEN) {
    const match = form.exec(head);
    if (match && match.index < (first?.index ?? head.length)) first = match;
    if (first?.index === 0) break;
  }
  const written = levelOfMatch(first);
  const priority = /^<(\d{1,3})>/.exec(text)?.[1];
  const declared = priority ? syslogLevel(Number(priority) % 8) : written;
  if (declared !== "info") return declared;
  return isWorse(written, declared) ? written : (levelOfMatch(CARRIED.exec(text)) ?? declared);
}

function levelOfMatch(match: RegExpExecArray | null | undefined): Level | undefined {
  return match ? levelNamed(match.slice(1).find(Boolean) ?? "") : undefined;
}
