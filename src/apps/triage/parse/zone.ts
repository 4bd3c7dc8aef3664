import { PortholeError } from "../../../contract/errors.js";

export interface Zone {
  name: string;
  /** How far its clocks are ahead of UTC when they show `clockMs`. */
  offsetMs(clockMs: number): number;
}

const HOUR_MS = 3_600_000;

/** The abbreviations at each offset, in hours east of UTC. */
const NAMES: [hours: number, names: string][] = [
  [-10, "HST"],
  [-9, "AKST"],
  [-8, "PST AKDT"],
  [-7, "MST PDT"],
  [-6, "CST MDT"],
  [-5, "EST CDT COT PET"],
  [-4, "EDT AST CLT BOT VET"],
  [-3.5, "NST"],
  [-3, "BRT ART ADT CLST UYT"],
  [-2.5, "NDT"],
  [0, "Z UTC GMT WET"],
  [1, "CET MEZ BST WAT WEST"],
  [2, "CEST MESZ EET SAST CAT"],
  [3, "EEST MSK EAT TRT IDT"],
  [3.5, "IRST"],
  [4, "GST"],
  [5, "PKT"],
  [5.5, "IST"],
  [5.75, "NPT"],
  [7, "ICT WIB"],
  [8, "SGT HKT AWST MYT PHT WITA"],
  [9, "JST KST WIT"],
  [9.5, "ACST"],
  [10, "AEST"],
  [10.5, "ACDT"],
  [11, "AEDT"],
  [12, "NZST"],
  [13, "NZDT"],
];
const HOURS = new Map(NAMES.flatMap(([hours, names]) => names.split(" ").map((name) => [name, hours] as const)));

/** India, Ireland and Israel all write IST; China and Chicago CST; Arabia and the Atlantic AST. */
const AMBIGUOUS = new Set(["IST", "CST", "AST"]);

/** The offset that a zone written after a time stands for, such as `+05:30`, `GMT+8` or `SGT`. */
export function fixedOffsetMs(written: string): { ms: number; ambiguous?: boolean } | undefined {
  const hours = HOURS.get(written);
  if (hours !== undefined) return { ms: hours * HOUR_MS, ambiguous: AMBIGUOUS.has(written) };
  const [, sign, whole, minutes = "0"] = /^(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?$/.exec(written) ?? [];
  if (!sign || Number(whole) > 14) return undefined;
  return { ms: Number(`${sign}1`) * (Number(whole) * 60 + Number(minutes)) * 60_000 };
}

/** The zone that a user names: `Europe/Berlin`, `UTC`, `+05:30`, or `local` for this machine's. */
export function zoneNamed(name: string): Zone {
  const remedy = "Give a name such as Europe/Berlin or UTC, an offset such as +05:30, or local.";
  const fixed = fixedOffsetMs(name.toUpperCase());
  if (fixed?.ambiguous) throw new PortholeError("usage", `Several time zones are called ${name}.`, remedy);
  if (fixed) return { name, offsetMs: () => fixed.ms };
  try {
    const timeZone = name === "local" ? undefined : name;
    return { name, offsetMs: offsetsBy(new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" })) };
  } catch (cause) {
    throw new PortholeError("usage", `"${name}" is not a time zone.`, remedy, { cause });
  }
}

function offsetsBy(format: Intl.DateTimeFormat): Zone["offsetMs"] {
  const offsetAt = (utcMs: number): number => fixedOffsetMs(format.format(utcMs).replace(/.* /, ""))?.ms ?? 0;
  // Intl is slow, and clocks change only on the quarter hour.
  const known = new Map<number, number>();
  return (clockMs) => {
    const quarter = Math.floor((4 * clockMs) / HOUR_MS);
    const offsetMs = known.get(quarter) ?? offsetAt(clockMs - offsetAt(clockMs));
    known.set(quarter, offsetMs);
    return offsetMs;
  };
}
