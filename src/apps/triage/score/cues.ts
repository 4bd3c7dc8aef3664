// A cue is five bytes that the prefilter looks for, in any case. Only a line that holds one is decoded and judged.
// In a written cue, `{abc}` is any one of those characters, `#` is a digit, and `^` is whatever may stand before a
// message: a line's start, a prefix, a quote or a colour. A longer cue is cut, and one of four bytes takes any fifth.
import { LEVEL_WORDS } from "../parse/level.js";
import { MARK_CUES } from "../parse/steps.js";
import { SIGNAL_RULES } from "./wording.js";

const CUE_BYTES = 5;
const DIGITS = [..."0123456789"];
const CLASSES: Record<string, string[]> = { "#": DIGITS, "^": [...'\n\t "', ...DIGITS.map((digit) => `${digit}m`)] };

/** The levels that are not written as words. */
const LEVEL_CODES = [
  // glog, Ruby's logger, logcat, and one letter in JSON.
  "^{efw}0#{0123}",
  "^{efw}1{012}{0123}",
  "^{efw}202",
  "^{efw}, [",
  "# {efw} ",
  '{: }"{efw}"',
  // Syslog's priorities from warning up.
  ...Array.from({ length: 192 }, (_, code) => (code % 8 > 4 ? [] : `\n<${code}>`)).flat(),
  // Numbers in JSON, bare or quoted, also in JSON that another JSON's string holds: 0 to 4 from the journal and Windows,
  '{yl\\}":{01234}{,}}',
  '": {01234}{,}}',
  '{: \\}"{01234}{"\\}{",}}',
  // 13 to 24 from OpenTelemetry,
  'r":{12}#',
  'r\\":{12}',
  '": {12}#',
  '{: \\}"{12}#{"\\}',
  // and 40 to 60 from pino, or 300 to 600 from Monolog.
  '{l\\}":{456}#',
  '": {456}#',
  '{: \\}"{456}#{0"\\}',
  '{":\\ }{: "}300',
  // A message that the journal wrote as a list of bytes.
  'ge":[',
];

function levelCues(): string[] {
  const words = [...LEVEL_WORDS.warning, ...LEVEL_WORDS.error, ...LEVEL_WORDS.fatal];
  return words.flatMap((word) => {
    if (word.length === 3 && /^\w+$/.test(word)) return `{\n\t [(<|:,;"].=m}${word}{\n\r\t []):|,;">\x1b\\}`;
    // The prefilter folds the case of ASCII only, and JSON may escape any other letter.
    const cased = [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)];
    const escaped = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return cased.flatMap((form) => [form, form.replace(/[^ -~]/g, escaped).replace(/^\\/, "")]);
  });
}

function expand(written: string): Buffer[] {
  const choices = Array.from(written.matchAll(/\{(.+?)\}(?!\})|./gsu), ([one, set]) => [
    ...(set ?? CLASSES[one] ?? one),
  ]);
  const texts = choices.reduce((heads, parts) => heads.flatMap((head) => parts.map((part) => head + part)), [""]);
  return texts.flatMap((text) => {
    const bytes = Buffer.from(text);
    if (bytes.length < CUE_BYTES - 1) throw new Error(`The cue ${JSON.stringify(written)} is too short.`);
    return bytes.subarray(0, CUE_BYTES);
  });
}

/** Each has four or five bytes. */
export function allCues(): Buffer[] {
  const written = [...SIGNAL_RULES.map(({ cues }) => cues), MARK_CUES].flatMap((cues) => cues.split("|"));
  return [...new Set([...written, ...LEVEL_CODES, ...levelCues()])].flatMap(expand);
}
