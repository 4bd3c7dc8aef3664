/** What follows glog's level: a month, or the century. */
const MONTHS = ["01", "02", "03", "04", "05", "06", "07", "08", "09", "10", "11", "12", "20"];

/**
 * Four bytes, in any case, from each word that can start a finding and from each marker of a CI step. Only a line that
 * holds one is decoded and judged, so a new rule in wording.ts, level.ts or steps.ts needs a cue here.
 */
const CUES = [
  // Levels: as words, as glog's first letter, as numbers and letters in JSON, and as a syslog priority.
  'erro|warn|fata|crit|emer|aler|seve| err|[err|=err|"err|.err|err!|wrn |wrn]|ftl |ftl]',
  ...["e", "f", "w"].flatMap((level) => MONTHS.map((month) => `\n${level}${month}`)),
  ...Array.from({ length: 192 }, (_, code) => (code % 8 <= 4 ? [`\n<${code}>`.slice(0, 4)] : [])).flat(),
  '":40|":50|":60|: 40|: 50|: 60|":3,|ity"|ynum|y_nu|:"e"|:"f"|:"w"',
  // Failures.
  "fail|xcep|pani|aceb|asse|abor|kill|segm|segf|sigs|siga|dump|cras|oom-|f me|dloc|rflo|rupt|exit|non-|nonz",
  "d ou|meou|xcee|fuse|deni|unab|nnot|n't |d no|t fo|o su|ndef|nres|nval|xpec|smat|ssin|o sp|nava|nrea|rbid|naut",
  "t ok|by p|n pi|ffen|iola|robl|flic|ncom|nsat|nmet|o ou|efor|diff|*** |a ra|k-of|halt|nkno|nsup|vuln|lleg|ermi",
  // Crosses and bullets that test runners print, red text, and HTTP 5xx.
  "✗ |✘ |✖ |✕ |● |❌ |⨯ | × |[31m|;31m|[31;|[91m|;91m|[41m",
  ...[" ", "=", '"', ":", ",", "\t"].map((before) => [0, 1, 2, 3, 4].map((last) => `${before}50${last}`).join("|")),
  // Steps.
  "]run|s_ti|n_st|]sta|ne] |anup|hed:|ceed",
].flatMap((group) => group.split("|"));

/** Makes letters lower case. It also makes some other bytes alike, which only lets a few more lines through. */
const FOLD = 0x20202020;
const SLOT_BITS = 14;
const SPREAD = 0x9e3779b1 | 0;

/** Finds the lines that may matter without decoding any, which is what makes a scan fast. */
export class Sieve {
  readonly #slots = new Uint8Array(1 << SLOT_BITS);
  readonly #words = new Set<number>();

  constructor() {
    for (const cue of CUES) {
      const word = Buffer.from(cue).readInt32LE() | FOLD;
      this.#words.add(word);
      this.#slots[Math.imul(word, SPREAD) >>> (32 - SLOT_BITS)] = 1;
    }
  }

  /** The position of the last byte of the first cue at or after `from`, or -1. */
  next(view: DataView, from: number): number {
    const slots = this.#slots;
    const last = view.byteLength - 4;
    for (let at = from; at <= last; at++) {
      const word = view.getInt32(at, true) | FOLD;
      if (slots[Math.imul(word, SPREAD) >>> (32 - SLOT_BITS)] !== 0 && this.#words.has(word)) return at + 3;
    }
    return -1;
  }
}
