import type { Log } from "./log.js";

export interface LogPlace {
  log: Log;
  line: number;
}

/** All the lines of one log, and of its rotated parts, that share a template. */
export interface Problem {
  family: string;
  template: string;
  weight: number;
  count: number;
  first: LogPlace;
  last: LogPlace;
  /** Of the first line. */
  timeMs?: number;
  /** Of the first line in the log that holds the last. */
  lastLogMs?: number;
  /** How many were like it in length and opening words when it was first seen. */
  crowd: number;
  /** It was dropped from the table, so counting it further is of no use. */
  dropped?: boolean;
}

const MAX_PROBLEMS = 20_000;

/** A table of bounded size. When it is full it drops the half that is least likely to matter. */
export class Problems {
  readonly #byKey = new Map<string, Problem>();
  readonly #crowds = new Map<string, number>();

  /** Whether every template that was seen is still here. */
  complete = true;

  get(family: string, template: string): Problem | undefined {
    return this.#byKey.get(`${family}\n${template}`);
  }

  all(): Problem[] {
    return [...this.#byKey.values()];
  }

  add(fresh: Omit<Problem, "crowd">): Problem {
    if (this.#byKey.size >= MAX_PROBLEMS) this.#shrink();
    const { family, template, weight, count, first, last, timeMs, lastLogMs } = fresh;
    const problem = { family, template, weight, count, first, last, timeMs, lastLogMs, crowd: this.#joinCrowd(fresh) };
    this.#byKey.set(`${family}\n${template}`, problem);
    return problem;
  }

  #joinCrowd({ family, template }: Omit<Problem, "crowd">): number {
    if (this.#crowds.size >= MAX_PROBLEMS) this.#crowds.clear();
    const words = template.split(" ");
    const key = [family, words.length, ...words.slice(0, 3)].join(" ");
    const crowd = this.#crowds.get(key) ?? 0;
    this.#crowds.set(key, crowd + 1);
    return crowd;
  }

  #shrink(): void {
    const ranked = Array.from(this.#byKey, ([key, problem]) => ({ key, problem, rank: roughRank(problem) }));
    for (const { key, problem } of ranked.sort((a, b) => b.rank - a.rank).slice(MAX_PROBLEMS / 2)) {
      this.#byKey.delete(key);
      problem.dropped = true;
      if (problem.weight > 0) problem.first.log.dropped += problem.count;
    }
    this.complete = false;
  }
}

/** A first, cheap ranking. One of a flood of lines that differ only in a name ranks below one that stands alone. */
export function roughRank(problem: Problem): number {
  return ((problem.weight + 0.01) * (problem.count > 1 ? 1.1 : 1)) / (1 + Math.log1p(problem.crowd / 50));
}
