/** The lines of a step's output that GitHub's runner would take for commands. */
export function commandsIn(output: string): string[] {
  return output.split(/\r\n?|\n/).filter((line) => /^[\s\u0085]*::.*::|##\[/s.test(line));
}
