import { posix } from "node:path";

const GENERATED =
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json|gradle\.lockfile|(?:yarn|bun|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|flake|mix|pubspec|Podfile)\.lock)$|\.(?:[cm]?js|css)\.map$/;
const DATA =
  /\.(?:png|jpe?g|gif|webp|avif|bmp|ico|icns|tiff?|psd|woff2?|[ot]tf|eot|mp[34]|ogg|wav|flac|webm|mov|pdf|docx|xlsx|pptx|zip|gz|bz2|xz|zst|tar|bin|dat|db|sqlite3?|parquet|mo|DS_Store)$/i;
const RUNS_BY_ITSELF =
  /(?:^|\/)(?:\.github\/|\.gitlab-ci\.yml$|\.husky\/|package\.json$|setup\.py$|Dockerfile|Containerfile|Makefile$)|\.sh$/;
const PROSE = /\.(?:md|rst|txt|adoc|csv|svg)$|(?:^|\/)(?:LICENSE|CHANGELOG)$/i;
const TEST = /(?:^|\/)(?:tests?|__tests__|spec|fixtures|testdata)\/|[._](?:test|spec)\.\w+$/;
const INSTALLED = ["node_modules", "bower_components", ".venv", "site-packages", "__pycache__"];

/** A lock file or a source map. It goes by name alone, since a header or an attribute is the author's to forge. */
export function isGenerated(file: string): boolean {
  return GENERATED.test(file);
}

/** A kind of binary file that is not a program. */
export function isData(file: string): boolean {
  return DATA.test(file);
}

export function isTest(file: string): boolean {
  return TEST.test(file);
}

export function isInstalledFolder(folder: string): boolean {
  return INSTALLED.includes(posix.basename(folder));
}

/** Whether the same text does something else under its new name, as when notes.txt becomes a workflow. */
export function changesRole(from: string, to: string): boolean {
  if (from === to) return false;
  return posix.extname(from) !== posix.extname(to) || isGenerated(from) || RUNS_BY_ITSELF.test(to);
}

/** Orders files by what is lost if the slices run out before them. */
export function byRisk(a: string, b: string): number {
  return rankOf(a) - rankOf(b);
}

function rankOf(file: string): number {
  if (RUNS_BY_ITSELF.test(file)) return 0;
  if (PROSE.test(file)) return 3;
  return isTest(file) ? 2 : 1;
}
