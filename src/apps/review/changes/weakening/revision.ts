// What the rules for one function need to know of the rest of its file.
import { functionsOf, isComment, type Line, squeezed } from "./functions.js";
import { SINKS, type Sink } from "./sinks.js";

const MAX_HELPER_LINES = 40;

export class Revision {
  readonly #added: string;

  constructor(
    private readonly was: Line[],
    private readonly is: Line[],
  ) {
    this.#added = squeezed(is.flatMap(({ text, edited }) => (edited ? text : [])).join("")).toLowerCase();
  }

  /** What the change both removes and adds has only moved. */
  adds(code: string): boolean {
    return this.#added.includes(squeezed(code).toLowerCase());
  }

  /** Whether more lines are of this form than before. */
  gains(form: RegExp): boolean {
    const count = (lines: Line[]) => lines.filter(({ text, edited }) => edited && form.test(text)).length;
    return count(this.is) > count(this.was);
  }

  sinkAmong(sinks: readonly Sink[]): Sink | undefined {
    return sinks.find((sink) => this.is.some(({ text }) => SINKS[sink].test(text) && !isComment(text)));
  }

  /** The names of the short functions that the change deletes, and that had a line of this form. */
  deletedHelpers(form: RegExp): string[] {
    return functionsOf(this.was, MAX_HELPER_LINES)
      .filter(({ lines }) => lines.some(({ text }) => form.test(text)))
      .flatMap(({ name, lines: [header] }) => (name && header?.edited && !this.adds(`${name}(`) ? name : []));
  }
}
