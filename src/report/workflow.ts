// GitHub's runner takes a line of output for a command if it starts with `::`, or has `##[` anywhere in it.

type Output = { write(chunk: string | Uint8Array, ...rest: never[]): boolean };

/** The same text, with nothing in it that the runner would obey. JSON keeps its value. */
export function disarmed(text: string): string {
  const bracket = text.startsWith("{") ? "\\u005b" : " [";
  return text.replaceAll("##[", `##${bracket}`).replace(/^((?:[^\S\r\n]|\u0085)*):(?=:)/gm, "$1: ");
}

/**
 * From now on, all text that is written to the stream is disarmed. Only bytes pass as they are.
 * `::stop-commands::` would not do: the runner reads stdout and stderr apart, so a line on one can overtake the stop,
 * or be overtaken by its end, on the other.
 */
export function disarm(stream: Output): void {
  const write = stream.write.bind(stream);
  stream.write = (chunk, ...rest) => write(typeof chunk === "string" ? disarmed(chunk) : chunk, ...rest);
}
