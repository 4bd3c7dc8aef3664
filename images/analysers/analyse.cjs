// Runs one analyser over every file of the working folder, and prints SARIF:  analyse.cjs NAME
// The files are hostile, so each is named outright, and no setting, ignore file or suppression comment is obeyed.
const { isUtf8 } = require("node:buffer");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { Report } = require("./report.cjs");

const ANALYSERS = { ...require("./linters.cjs"), ...require("./semgrep.cjs") };

const analyser = process.argv[2];
const workspace = process.cwd();
const paths = fs.readdirSync(".", { recursive: true }).filter((file) => fs.lstatSync(file).isFile());
// The host makes this folder in every tree, under a longer name than any of the change's that is like it.
const earlier = `${fs
  .readdirSync(".")
  .filter((folder) => /^porthole-before-*$/.test(folder))
  .sort()
  .at(-1)}/`;

/**
 * Copies a file into the folder that the analysers work in, as UTF-8 with LF. Each line keeps its number.
 * `name` is what the file is called in the checkout, which for an earlier version is not its `path`.
 */
function prepare(file) {
  const bytes = fs.readFileSync(path.join(workspace, file));
  const text = new TextDecoder(encodingOf(bytes)).decode(bytes).replaceAll("\r\n", "\n");
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return { path: file, name: file.startsWith(earlier) ? file.slice(earlier.length) : file, text };
}

/** As the host tells it, or the two would not read the same lines. */
function encodingOf(bytes) {
  const start = bytes.toString("latin1", 0, 16);
  if (/^\xff\xfe|^(?:[^\0]\0){8}/.test(start)) return "utf-16le";
  if (/^\xfe\xff|^(?:\0[^\0]){8}/.test(start)) return "utf-16be";
  return isUtf8(bytes) ? "utf-8" : "latin1";
}

/** An earlier version matters only if it could show a finding to be old. One that is more than a note may have moved. */
function mayExplain(report, name) {
  if (report.results.some(({ level }) => level !== "note")) return true;
  return report.flagged.has(name) || (report.flagged.size > 0 && !paths.includes(name));
}

try {
  process.chdir(fs.mkdtempSync(path.join(os.tmpdir(), "files-")));
  const report = new Report(analyser);
  const analyse = (some) => some.length > 0 && ANALYSERS[analyser](some.map(prepare), report);
  analyse(paths.filter((file) => !file.startsWith(earlier)));
  analyse(paths.filter((file) => file.startsWith(earlier) && mayExplain(report, file.slice(earlier.length))));
  console.log(JSON.stringify(report));
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
