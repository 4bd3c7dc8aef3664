/** The first lines of a list, and a last one that counts the rest. */
export function listed(lines: readonly string[], most: number): string[] {
  const more = lines.length - most;
  return more > 0 ? [...lines.slice(0, most), `… and ${more} more, which --json shows`] : [...lines];
}
