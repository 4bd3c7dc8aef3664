/** One way in which programs put something. The tests check each rule against its example. */
export interface Rule {
  name: string;
  pattern: RegExp;
  /** A line that it matches. */
  example: string;
}

/** A rule that can make a line suspect. */
export interface SignalRule extends Rule {
  /**
   * Short pieces of text, parted by `|`, of which every line that the pattern matches holds one. The scan decodes only
   * such lines. `cues.ts` gives the notation, and a test makes lines from the pattern to see that none is missed.
   */
  cues: string;
}

/** One pattern for all the rules, which is much faster than trying each in turn. */
export function anyOf(rules: readonly Rule[], flags = ""): RegExp {
  return new RegExp(rules.map(({ pattern }) => pattern.source).join("|"), flags);
}
