// Which changed lines the commands of a review have shown that they read.
import { Coverage, linesFrom } from "../../../contract/coverage.js";
import type { LineRange, Unread } from "../../../contract/slice.js";
import type { AnsweredRun } from "../../../lead/interpreter.js";
import { asUnread, reportIn } from "../../../validator/unchecked.js";
import { needsOf } from "../change-workers.js";
import { canRun, isTypesOnly } from "../changes/kinds.js";

interface Account {
  coverage: Coverage;
  owed: LineRange[];
  /** The file cannot run, or the model answers for it. Once an analyser has failed on it, only types are. */
  harmless: boolean;
}

export function unreadByAnalysers({ slices, workers, results, failOn }: AnsweredRun): Unread[] {
  const isModelTheGate = needsOf(workers).windows === "gate";
  const accounts = new Map<string, Account>();
  const strays: Unread[] = [];
  // A task with no accepted result makes the run incomplete by itself.
  for (const task of results.filter(({ accepted }) => accepted)) {
    const { files = [], earlier } = slices.get(task.slice_id)?.tree ?? {};
    const worker = workers.find(({ contract }) => contract.worker === task.worker);
    const isSarif = worker?.contract.kind === "command" && worker.contract.sarif;
    const { read, unchecked } = isSarif ? reportIn(task) : { read: undefined, unchecked: [] };
    const shown = read && new Set(read);

    for (const { path, lines, changed, executable } of worker?.hint ? [] : files) {
      if (lines === undefined) continue;
      const whole = linesFrom(1, lines);
      const owed = changed?.map((line) => linesFrom(line)) ?? [whole];
      const harmless = isModelTheGate || !canRun(path, executable);
      const account = accounts.get(path) ?? { coverage: new Coverage(path), owed, harmless };
      accounts.set(path, account);
      // A tool that lists no files is taken at the word of its report.
      if (shown?.has(path) ?? true) account.coverage.read(whole);
    }
    for (const entry of unchecked.filter(({ file }) => !file.startsWith(`${earlier}/`))) {
      const unread = asUnread(entry, worker?.hint ? undefined : failOn);
      const account = accounts.get(entry.file);
      if (unread.required && account && entry.lines) {
        account.coverage.missed(entry.lines, entry.reason);
        account.harmless = isTypesOnly(entry.file);
      } else strays.push(unread);
    }
  }

  const gaps = [...accounts.values()].flatMap(({ coverage, owed, harmless }) =>
    coverage.unread(owed, { harmless, otherwise: "no analyser read this" }),
  );
  return [...strays, ...gaps];
}
