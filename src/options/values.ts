// The kinds of value that an option can have. They are plain data, so that --help need not load a schema library.

export type ValueKind =
  | { is: "switch" }
  | { is: "text" }
  /** Its flag may be repeated. */
  | { is: "texts" }
  | { is: "count"; least: number; most?: number }
  | { is: "choice"; of: readonly string[] }
  /** Its flag takes several, with commas. */
  | { is: "choices"; of: readonly string[] };

export type ValueOf<Kind extends ValueKind> = Kind extends { of: readonly (infer Name)[] }
  ? Kind["is"] extends "choices"
    ? Name[]
    : Name
  : { switch: boolean; text: string; texts: string[]; count: number; choice: never; choices: never }[Kind["is"]];
