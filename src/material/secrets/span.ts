/** Where a secret stands in a text. A span never holds a line break. */
export interface Span {
  start: number;
  end: number;
  kind: string;
}

/** Stands where a secret would: a variable, a template, a command's output, a mask or a hint. */
export function isPlaceholder(value: string): boolean {
  return /^(?:\$[A-Za-z_][\w:]*|\$\d|%\w+%|%[sdvq]|%\(\w+\)s|[*xX•.#_?-]+|<[^<>]*>|\{[\w.![\]]*\}|(?:your|YOUR)[_-][A-Za-z_-]+)$|\$[{(]|#\{|\{\{|<%/.test(
    value,
  );
}
