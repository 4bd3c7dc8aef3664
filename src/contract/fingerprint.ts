import { sha256 } from "./protocol.js";

/** Names a finding by what it is and not by its line's number. `more` tells apart findings whose lines read the same. */
export function fingerprintOf(rule: string, file: string, text: string, ...more: (string | number)[]): string {
  return sha256(JSON.stringify([rule, file, text.replace(/\s+/g, " ").trim(), ...more])).slice(0, 16);
}
