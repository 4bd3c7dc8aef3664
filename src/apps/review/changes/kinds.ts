// What a file is, by its name.
import { posix } from "node:path";
import { isSampleFile } from "../../../material/secrets/grade.js";

const GENERATED =
  /(?:^|\/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|packages\.lock\.json|gradle\.lockfile|(?:yarn|bun|deno|Cargo|poetry|uv|pdm|Pipfile|Gemfile|composer|flake|mix|pubspec|Podfile)\.lock)$|\.(?:[cm]?js|[cm]?ts|css)\.map$/;
const DATA =
  /\.(?:a?png|jpe?g|gif|webp|avif|heic|bmp|ico|cur|icns|tiff?|psd|ai|xcf|sketch|fig|woff2?|[ot]tf|ttc|eot|mp[34]|m4[av]|ogg|opus|wav|flac|webm|mov|avi|mkv|pdf|epub|docx|xlsx|pptx|od[tsp]|zip|t?gz|bz2|xz|zst|7z|tar|bin|dat|db|sqlite3?|parquet|avro|npy|safetensors|gguf|onnx|glb|mo|DS_Store)$/i;
const RUNS_BY_ITSELF =
  /(?:^|\/)(?:\.github\/|\.gitlab-ci\.yml$|\.husky\/|package\.json$|setup\.py$|Dockerfile|Containerfile|Makefile$)|\.sh$/;
const PROSE =
  /\.(?:mdx?|markdown|rst|te?xt|adoc|asciidoc|rdoc|pod|org|tex|bib|rtf|[1-9]|[ct]sv|svg)$|(?:^|\/)(?:LICENSE|CHANGELOG)$/i;
const TEST = /(?:^|\/)(?:tests?|__tests__|spec|fixtures|testdata)\/|[._](?:test|spec)\.\w+$/;
const INSTALLED = ["node_modules", "bower_components", ".venv", "site-packages", "__pycache__"];

/** Text that programs read and do not run: styles, data, translations, schemas, settings and diagrams. */
const INERT = new Set(
  `css scss sass less styl
  json jsonc json5 jsonl ndjson geojson webmanifest xml yml yaml log out snap golden expected lock map sum mod pem crt pub asc sig
  po pot xlf xliff arb resx strings srt vtt
  xsd dtd proto graphql gql avsc prisma typed
  toml ini cfg conf properties env plist in cff example sample dist sln iml
  drawio excalidraw dot mmd puml eps`.split(/\s+/),
);
/** A name with no extension is a note or a setting, such as AUTHORS or .editorconfig, unless a tool runs it. */
const RUN_BY_NAME =
  /(?:^|\/)(?:\w+file(?:\.in)?|CMakeLists\.txt|BUILD|WORKSPACE|PKGBUILD|configure|\.(?:envrc|bashrc|zshrc|profile|bash_profile|htaccess)|(?:\.husky|\.?(?:git-?)?hooks|s?bin|scripts?)\/[^./]+)$/;
const ABOUT_THE_PROJECT =
  /(?:^|\/)(?:LICEN[CS]E|COPYING|NOTICE|AUTHORS|README|CHANGE(?:S|LOG)|PATENTS)[.-](?:[A-Z][\w.-]*|\d[\d.]*|old|[a-z]{2}[_-][A-Z]{2})$/;

/** A lock file or a source map. It goes by name alone, since a header or an attribute is the author's to forge. */
export function isGenerated(file: string): boolean {
  return GENERATED.test(file);
}

/** A kind of binary file that is not a program. */
export function isData(file: string): boolean {
  return DATA.test(file);
}

/** Whether a flaw could hide in it. A kind that is not known here is taken for code. */
export function canRun(file: string, executable = false): boolean {
  const extension = posix.extname(file).slice(1).toLowerCase();
  if (executable || RUN_BY_NAME.test(file)) return true;
  const isSettings = /^\.env\./.test(posix.basename(file));
  const isKnown = [PROSE, DATA, GENERATED, ABOUT_THE_PROJECT].some((kind) => kind.test(file));
  return !(extension === "" || INERT.has(extension) || isSettings || isKnown);
}

/** TypeScript's declarations, and tests of them. A compiler reads them, and nothing is built from them. */
export function isTypesOnly(file: string): boolean {
  return /\.d\.[cm]?ts$/.test(file) || (/\.test-d\.[cm]?ts$/.test(file) && isTest(file));
}

export function isTest(file: string): boolean {
  return TEST.test(file);
}

export function isInstalledFolder(folder: string): boolean {
  return INSTALLED.includes(posix.basename(folder));
}

/** Whether a flaw that stood in `from` is no news in `to`. One that leaves a test or an example for the product is. */
export function canVouch(from: string, to: string): boolean {
  return !isSampleFile(from) || isSampleFile(to);
}

/** Whether the same text does something else under its new name, as when notes.txt becomes a workflow. */
export function changesRole(from: string, to: string): boolean {
  if (from === to) return false;
  if (canRun(to) && !canVouch(from, to)) return true;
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
