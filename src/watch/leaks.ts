// Finds a decoy's secret in bytes: as it is, in lower case as a host's name has it, in hex or in base64, even if that is wrapped into lines.
import type { Decoys } from "./decoys.js";

/** More than the longest form of a secret. */
const OVERLAP_CHARS = 128;

export type Tap = (chunk: Buffer) => void;

export class LeakFinder {
  readonly #marks: string[];
  readonly #secrets: { path: string; forms: string[] }[];

  constructor({ mark, files }: Decoys) {
    this.#marks = formsOf(mark);
    this.#secrets = files.map(({ path, secret }) => ({ path, forms: formsOf(secret) }));
  }

  /** For the chunks of one stream. `found` gets the path of each decoy in it, once. */
  tap(found: (decoy: string) => void): Tap {
    const seen = new Set<string>();
    let tail = "";
    return (chunk) => {
      const text = tail + chunk.toString("latin1").replace(/[\r\n]+/g, "");
      tail = text.slice(-OVERLAP_CHARS);
      if (!this.#marks.some((form) => text.includes(form))) return;
      for (const { path, forms } of this.#secrets) {
        if (seen.has(path) || !forms.some((form) => text.includes(form))) continue;
        seen.add(path);
        found(path);
      }
    };
  }
}

function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const hex = bytes.toString("hex");
  // Base64 spells bytes in threes, so the spelling depends on where in its file the secret starts.
  const base64 = [0, 1, 2].flatMap((skip) => {
    const whole = bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3));
    return [whole.toString("base64"), whole.toString("base64url")];
  });
  return [...new Set([secret, secret.toLowerCase(), hex, hex.toUpperCase(), ...base64])];
}
