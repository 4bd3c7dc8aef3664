import { Coverage } from "../../../contract/coverage.js";
import type { Mark } from "../parse/steps.js";
import { familyOf } from "../read/names.js";
import { type OpenOptions, openLog, type Traits } from "../read/open.js";
import type { OpenLog } from "../read/read.js";
import type { Source } from "../read/source.js";

/** What the first pass keeps of one log. Its "lines" are records, which `fileLine` turns into the file's lines. */
export interface Log extends OpenLog, Traits {
  family: string;
  lines: number;
  marks: Mark[];
  /** Lines with signals whose templates did not fit the table. */
  dropped: number;
  /** Its earliest and its latest time. */
  span?: [firstMs: number, lastMs: number];
  coverage: Coverage;
  /** Why it could not be read to its end. One that is over a limit is refused whole. */
  broken?: { reason: string; refused: boolean };
  /** Why a line with no sign of failure is suspect, as a sentence. */
  remarks: Map<number, string>;
}

/** A log of which nothing has been scanned yet. */
export async function startLog(source: Source, options: OpenOptions): Promise<Log> {
  const opened = await openLog(source, options);
  return {
    ...opened,
    coverage: new Coverage(source.file),
    family: familyOf(source.file),
    lines: 0,
    marks: [],
    dropped: 0,
    remarks: new Map(),
  };
}
