import { likeness } from "../parse/template.js";
import type { Problem } from "../score/problems.js";
import type { Scan } from "../score/scan.js";

export type Novelty = "new" | "variant" | "more frequent" | "known";

const VARIANT = 0.85;
const MAX_VARIANTS = 400;
const MUCH_MORE = 3;
const FREQUENT_FROM = 5;
/** A template is gone when the baseline's rate promised this many lines of it, and none came. */
const GONE_FROM = 8;

/** Compares the templates of the inputs with those of a passing run or a healthy period. */
export class Baseline {
  readonly #families: Set<string>;
  readonly #anywhere = new Map<string, number>();
  /** The words of the errors and warnings that the healthy logs have. */
  readonly #usual: Set<string>[] = [];
  /** The size of the inputs over the size of the baseline, in lines. */
  readonly #scale: number;

  constructor(
    readonly healthy: Scan,
    private readonly current: Scan,
  ) {
    this.#families = new Set(healthy.logs.map((log) => log.family));
    for (const { template, count, weight } of healthy.problems.all()) {
      if (weight > 0 && this.#usual.length < MAX_VARIANTS) this.#usual.push(new Set(template.split(" ")));
      this.#anywhere.set(template, (this.#anywhere.get(template) ?? 0) + count);
    }
    this.#scale = linesIn(current) / Math.max(1, linesIn(healthy));
  }

  /** A log is compared with the baseline's log of the same name, and with all of the baseline if there is none. */
  countOf(family: string, template: string): number {
    if (!this.#families.has(family)) return this.#anywhere.get(template) ?? 0;
    return this.healthy.problems.get(family, template)?.count ?? 0;
  }

  noveltyOf({ family, template, count }: Pick<Problem, "family" | "template" | "count">): Novelty {
    const before = this.countOf(family, template);
    if (before === 0) {
      const words = new Set(template.split(" "));
      return this.#usual.some((usual) => likeness(usual, words) >= VARIANT) ? "variant" : "new";
    }
    return count >= FREQUENT_FROM && count >= before * this.#scale * MUCH_MORE ? "more frequent" : "known";
  }

  /** For each log that has lost templates, the share of its healthy lines that they were. */
  losses(): Map<string, number> {
    const losses = new Map<string, number>();
    const lines = new Map<string, number>();
    for (const log of this.healthy.logs) lines.set(log.family, (lines.get(log.family) ?? 0) + log.lines);
    for (const { family, count } of this.gone()) {
      losses.set(family, (losses.get(family) ?? 0) + count / (lines.get(family) ?? count));
    }
    return losses;
  }

  /** What the baseline printed often and the inputs never do, most frequent first. */
  gone(): Problem[] {
    if (!this.current.problems.complete) return [];
    const families = new Set(this.current.logs.map((log) => log.family));
    const anywhere = new Set(this.current.problems.all().map((problem) => problem.template));
    const isPresent = ({ family, template }: Problem): boolean =>
      families.has(family) ? this.current.problems.get(family, template) !== undefined : anywhere.has(template);
    return this.healthy.problems
      .all()
      .filter((problem) => problem.weight === 0 && problem.template !== "" && problem.count >= FREQUENT_FROM)
      .filter((problem) => problem.count * this.#scale >= GONE_FROM && !isPresent(problem))
      .sort((a, b) => b.count - a.count);
  }
}

function linesIn({ logs }: Scan): number {
  return logs.reduce((sum, log) => sum + log.lines, 0);
}
