import { unlessDamaged } from "../read.js";

/** `file` is a path in the run's directory, or an input's name. `reason` follows it in a sentence. */
export interface Remark {
  file: string;
  reason: string;
}

/** What the checks of one run's directory have found so far. */
export class Audit {
  readonly altered: Remark[] = [];
  readonly unchecked: Remark[] = [];
  readonly checked = { trace_lines: 0, files: 0, answers: 0, windows: 0, tree_entries: 0 };

  constructor(readonly directory: string) {}

  /** Only the first thing that is wrong with a file is told: the others follow from it. */
  flag(file: string, reason: string): void {
    if (!this.altered.some((remark) => remark.file === file)) this.altered.push({ file, reason });
  }

  /** Whether nothing is wrong so far with a file, or with the files in a folder whose name ends in "/". */
  isSound(path: string): boolean {
    return !this.altered.some(({ file }) => file.startsWith(path));
  }

  /** Undefined if the file is damaged, which is then flagged. */
  read<Value>(read: (directory: string) => Value): Value | undefined {
    return unlessDamaged(
      () => read(this.directory),
      ({ file, reason }) => this.flag(file, reason),
    );
  }
}
