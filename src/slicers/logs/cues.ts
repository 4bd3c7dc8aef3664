/** Every way to follow one choice from the first list with one from the next, and so on. */
function joined(...lists: string[]): string[] {
  return lists.reduce((heads, list) => heads.flatMap((head) => list.split("|").map((part) => head + part)), [""]);
}

/**
 * Five bytes, in any case, from each wording that can start a slice and from each marker of a CI step. Only a line that
 * holds one is decoded and judged, so a new rule in wording.ts, level.ts or steps.ts needs a cue here.
 */
export const CUES: readonly string[] = [
  // Levels as words.
  ...joined('error|warni|fatal|criti|emerg|alert|sever|erro[|fata[|warn[|"err"|[err]|<err>|[wrn]|[ftl]| err!'),
  ...joined(" |=|.", "err|wrn|ftl", " |]|:"),
  ...joined("warn|crit", ' |]|:|"|,|;|\t|>'),
  // Levels as glog's first letter, as a syslog priority, and as numbers and letters in JSON.
  ...joined("\n", "e|f|w", "01|02|03|04|05|06|07|08|09|10|11|12|20", "0|1|2|3"),
  ...Array.from({ length: 182 }, (_, index) => index + 10).flatMap((code) => (code % 8 > 4 ? [] : `\n<${code}>`)),
  ...joined('l":|": ', "40|50|60|3,"),
  ...joined('rity"|ynumb|y_num|s":"e|s":"f|s":"w'),
  // Failures and crashes.
  ...joined("fail", 'e|u|i|s| |:|]|\t|\n|\r|\x1b|"|!|^'),
  ...joined("xcept|panic|aceba|abort|kille|m-kil|segme|segfa|sigse|sigab|sigbu|sigil|sigki|dumpe|crash|of me|adloc"),
  ...joined("k ove|tizer|ta ra|halte|exit |exite|non-z|nonze|ed ou|meout|xceed|efuse|denie|unabl|annot|an't |uldn'"),
  ...joined("uld n|nd no|no su|undef|unres|unrea|no sp|ot ok|ot de|sed b|ken p|on re|offen|viola|roble|unmet|no ou"),
  ...joined("no ma|refor|diff |: ***|nnref|nnres|medou|enotf|eaddr|rspec|ucumb|____ |wrong|ned c|ned s|ught |nhand"),
  ...joined("\ne  |\ne: ", " |a|c|f|t|u|/"),
  ...joined("** (", "a|c|e|f|k|m|r|u"),
  // The crosses and bullets of test runners.
  ...joined(" |\n|m", "✗|✘|✖|✕|●|❌|⨯|× ", " |\x1b"),
  // HTTP 5xx: those of servers, and the 52x of proxies.
  ...joined(' |=|"|:|,', "50|52", "0|1|2|3|4|5|6|7|8|9", ' |"|,|\n|\r|}'),
  // Steps.
  ..."]run |s_tim|]star|ne] s|ne] b|ne] p|leanu|orpha|shed:|ob su|ep_sc|r_scr|r scr|g art".split("|"),
];
