/** The name that a log shares with its rotated parts: `api.log` for `api.log.2.gz` and `api-2026-01-31.log`. */
export function familyOf(file: string): string {
  return file
    .replace(/\.(?:gz|xz|zst|bz2)$/, "")
    .replace(/(?<=\.[a-z]+|log|messages)\.\d{1,3}$/, "")
    .replace(/[-._]20\d\d-?[01]\d-?[0-3]\d(?:[-_T][\d-]{2,12})?/, "");
}
