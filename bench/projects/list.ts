// Real projects with their tests, listed before any was run. `install` and `test` are what a person would type outside
// porthole, by the project's own instructions. They are model-written.

export interface Project {
  language: "python" | "node" | "go" | "rust";
  /** As its registry's client takes it. Go's and Rust's are packages of Debian 12. */
  source: string;
  install: string;
  test: string;
}

const python = (source: string, packages: string, test = "python -m pytest"): Project => ({
  language: "python",
  source,
  install: `python3 -m venv ~/venv && ~/venv/bin/pip install ${packages}`,
  test: `. ~/venv/bin/activate && ${test}`,
});
const node = (source: string): Project => ({ language: "node", source, install: "npm install", test: "npm test" });
const go = (source: string): Project => ({ language: "go", source, install: "true", test: "go test -v ./..." });
const rust = (source: string): Project => ({ language: "rust", source, install: "true", test: "cargo test" });

/** These were in view while the table of kinds was mended. */
export const FIRST: Project[] = [
  python("six==1.16.0", "-e . pytest"),
  python("idna==3.10", "-e . pytest"),
  python("itsdangerous==2.2.0", "-e . -r requirements/tests.txt"),
  python("markupsafe==3.0.2", "-e . -r requirements/tests.txt"),
  python("click==8.1.8", "-e . -r requirements/tests.txt"),
  python("cachetools==5.5.0", "-e . pytest"),
  python("toolz==1.0.0", "-e . pytest"),
  python("sqlparse==0.5.3", "-e . pytest"),
  python("pluggy==1.5.0", "-e '.[testing]'"),
  python("tomlkit==0.13.2", "-e . pytest pyyaml"),
  python("humanize==4.11.0", "-e '.[tests]'"),
  python("simplejson==3.19.3", "-e . pytest"),
  python("inflection==0.5.1", "-e . pytest"),
  node("minimist@1.2.8"),
  node("fastq@1.17.1"),
  node("rfdc@1.4.1"),
  node("fast-uri@3.0.3"),
  node("process-warning@4.0.0"),
  node("json-schema-traverse@1.0.0"),
  node("secure-json-parse@3.0.1"),
  node("safe-regex2@4.0.1"),
  go("golang-github-google-uuid"),
  go("golang-github-gorilla-mux"),
  go("golang-github-spf13-pflag"),
  go("golang-github-mitchellh-mapstructure"),
  go("golang-github-julienschmidt-httprouter"),
  rust("rust-itoa"),
  rust("rust-fnv"),
  rust("rust-strsim"),
  rust("rust-shlex"),
];

/** These were run once the table was final. */
export const LATER: Project[] = [
  python("blinker==1.9.0", "-e . -r requirements/tests.txt"),
  python("iniconfig==2.0.0", "-e . pytest"),
  python("cssselect==1.2.0", "-e . pytest lxml"),
  python("h11==0.14.0", "-e . pytest"),
  node("on-exit-leak-free@2.1.2"),
  node("fast-decode-uri-component@1.0.1"),
  node("pino-abstract-transport@2.0.0"),
  go("golang-github-gorilla-securecookie"),
  go("golang-github-hashicorp-go-version"),
  rust("rust-scopeguard"),
];
