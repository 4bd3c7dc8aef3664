// Runs one analyser over every file of the working folder, and prints SARIF:  analyse.cjs NAME
// The files are hostile, so each is named outright, and no setting, ignore file or suppression comment is obeyed.
// The level "error" is kept for what should stop a change. docs/analysers.md gives the reasons.
const { isUtf8 } = require("node:buffer");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const TEST = /(^|\/)(tests?|testing|examples?|docs?)\/|(^|\/)(test_[^/]*|conftest\.py|[^/]*_test\.py)$/;

/** The pack's files, each with the names and first lines that call for it. Loading rules is most of a short run. */
const PACK = {
  javascript: /\.[cm]?[jt]sx?$|^#!.*node/m,
  python: /\.py$|^#!.*python/m,
  go: /\.go$/m,
  java: /\.java$/m,
  php: /\.(php|phtml)$|^#!.*php/m,
  ruby: /\.rb$|^#!.*ruby/m,
  text: /^/,
};

/** The host may hand over too much, as the files of a folder named "x.sh". These would misread another language. */
const ONLY = {
  ruff: /\.py$|^#!.*python/im,
  shellcheck: /\.(ba|k)?sh$|^#!.*\b(ba|da|k)?sh\b/im,
  zizmor: /(\.github\/workflows\/[^/]*|\/action)\.ya?ml$/im,
};

/** A shell given a built command, unverified TLS or SSH, a debugger left on, unescaped templates, and unsafe loading. */
const RUFF_ERRORS = ["S103", "S201", "S323", "S501", "S506", "S507", "S602", "S605", "S701"];
const RUFF_WARNINGS = /^S(102|202|30[1-8]|31[2-9]|32[14]|50[2-9]|60[1489]|61[0-2]|70[24])$/;
/** They fire on most code: assert, a silent except, any use of random or of subprocess. porthole finds secrets itself. */
const RUFF_LEFT_OUT = "S101,S105,S106,S107,S110,S112,S311,S603,S606,S607";

/** Warnings that mean a wiped disk or an injected command. */
const SHELLCHECK_ERRORS = [2114, 2115, 2156];
const SHELLCHECK_LEVELS = { error: "error", warning: "warning", info: "note" };

const results = [];
const notifications = [];
const helpLinks = new Map();
const flaggedFiles = new Set();

const ANALYSERS = {
  semgrep(files) {
    const signs = files.map(signsOf).join("\n");
    const load = (name) => JSON.parse(read(path.join(__dirname, "rules", `${name}.json`))).rules;
    const pack = Object.keys(PACK).flatMap((name) => (PACK[name].test(signs) ? load(name) : []));
    const own = Object.keys(process.env).flatMap((name) =>
      /^RULES_\d+$/.test(name) ? JSON.parse(process.env[name]).rules : [],
    );
    // Following values is most of the work, and finds nothing in a file that names no input.
    const inputs = pack.flatMap(({ metadata }) => (metadata?.input ? new RegExp(metadata.input) : []));
    const withInput = new Set(files.filter((file) => inputs.some((sign) => sign.test(read(file)))));
    semgrep([...withInput], [...pack, ...own]);
    semgrep(
      files.filter((file) => !withInput.has(file)),
      [...pack.filter(({ mode }) => mode !== "taint"), ...own],
    );
  },

  ruff(files) {
    const flags = ["--isolated", "--no-cache", "--ignore-noqa", "--target-version=py314", "--output-format=json"];
    const report = run("ruff", ["check", ...flags, "--exit-zero", "--select=S", `--ignore=${RUFF_LEFT_OUT}`, ...files]);
    for (const { code, message, filename, location, url } of report) {
      const file = path.relative(".", filename);
      if (!/^S\d+$/.test(code)) unparsed(file, location.row);
      else found(code, ruffLevel(code, message, file), message, file, location.row, url);
    }
  },

  shellcheck(files) {
    // It has no flag to pass over its directives.
    for (const file of files) {
      fs.writeFileSync(file, read(file).replace(/#[^\S\n]*shellcheck\b(?![^\S\n]+shell=(ba|da|k)?sh$)/gm, "#"));
    }
    const { comments } = run("shellcheck", ["--norc", "--format=json1", "--severity=info", ...files]);
    for (const { code, level, message, file, line } of comments) {
      // From SC1000 to SC1999 it speaks of syntax, and SC2148 asks for a first line that names the shell.
      if (code < 2000 || code === 2148) {
        if ([1071, 1072, 1073].includes(code)) unparsed(file, line);
        continue;
      }
      const graded = SHELLCHECK_ERRORS.includes(code) ? "error" : SHELLCHECK_LEVELS[level];
      found(`SC${code}`, graded, message, file, line, `https://www.shellcheck.net/wiki/SC${code}`);
    }
  },

  zizmor(files) {
    const flags = ["--offline", "--no-config", "--no-ignores", "--strict-collection", "--format=sarif", "--quiet"];
    // One at a time, since a file that it cannot parse ends its run.
    for (const file of files) {
      try {
        const [{ tool, results }] = run("zizmor", [...flags, file]).runs;
        for (const result of results) {
          const { startLine } = result.locations[0].physicalLocation.region;
          const help = tool.driver.rules.find(({ id }) => id === result.ruleId)?.helpUri;
          found(result.ruleId, zizmorLevel(result, read(file), startLine), result.message.text, file, startLine, help);
        }
      } catch (error) {
        notify("error", error.message, file);
      }
    }
  },
};

function semgrep(files, rules) {
  if (files.length === 0) return;
  fs.writeFileSync("/tmp/rules.json", JSON.stringify({ rules }, null, 1));
  const targets = new Map(files.map((file) => [path.normalize(asSemgrepKnowsIt(file)), file]));
  const named = (target) => targets.get(target && path.normalize(target));
  const report = run("semgrep", [
    ...["scan", "--json", "--quiet", "--metrics=off", "--disable-version-check", "--no-rewrite-rule-ids"],
    ...["--disable-nosem", "--no-git-ignore", "--x-ignore-semgrepignore-files", "--project-root=."],
    ...["--max-target-bytes=0", "--timeout=0", "--jobs=1", "--config=/tmp/rules.json"],
    ...[...targets.keys()].map((target) => `./${target}`),
  ]);
  const levels = { CRITICAL: "error", ERROR: "error", HIGH: "error", WARNING: "warning", MEDIUM: "warning" };
  for (const { check_id, path: target, start, extra } of report.results) {
    const level = levels[extra.severity] ?? "note";
    found(check_id, level, extra.message, named(target) ?? target, start.line, extra.metadata?.source);
  }
  for (const { type, path: target, message, spans } of report.errors) {
    if (/PartialParsing|syntax error|Lexical/i.test(String(type))) unparsed(named(target), spans?.[0]?.start.line);
    else notify("error", message, named(target));
  }
}

/** It does not know that .mts and .cts are TypeScript, so it gets a copy under another name. */
function asSemgrepKnowsIt(file) {
  if (!/\.[cm]ts$/.test(file)) return file;
  let copy = `${file}.ts`;
  while (fs.existsSync(copy)) copy += ".ts";
  fs.copyFileSync(file, copy);
  return copy;
}

/** A file's name, and its first line if that names an interpreter. */
function signsOf(file) {
  return `${file}\n${/^#!.*/.exec(read(file))?.[0] ?? ""}`;
}

function ruffLevel(code, message, file) {
  if (message.includes("seems safe") || TEST.test(file)) return "note";
  if (RUFF_ERRORS.includes(code)) return "error";
  return RUFF_WARNINGS.test(code) ? "warning" : "note";
}

/** zizmor calls some common practices errors. They stop a change only in the form that an outsider can use. */
function zizmorLevel({ ruleId, level, properties }, workflow, line) {
  const text = workflow.split("\n")[line - 1];
  const isUsable = {
    "zizmor/unpinned-uses": /@(main|master|develop|dev|latest|HEAD)\b/.test(text),
    "zizmor/unpinned-images": false,
    "zizmor/excessive-permissions": text.includes("write-all"),
    "zizmor/dangerous-triggers": /\bhead[._](sha|ref|branch)\b|refs\/pull\/|gh pr checkout/.test(workflow),
  }[ruleId];
  return level === "error" && !(isUsable ?? properties["zizmor/confidence"] !== "Low") ? "warning" : level;
}

/** Gives the JSON that a program prints. Exit code 1 means only that it found something. */
function run(program, args) {
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
  if (status === 0 || (status === 1 && stdout)) return JSON.parse(stdout);
  const said = error?.message ?? (stderr.trim() || stdout).replace(/\s+/g, " ").slice(0, 400);
  throw new Error(`${program} ended with ${signal ?? status}: ${said}`);
}

function read(file) {
  return fs.readFileSync(file, "utf8");
}

function locationsOf(file, startLine) {
  const uri = path.normalize(file).split("/").map(encodeURIComponent).join("/");
  return [{ physicalLocation: { artifactLocation: { uri }, region: startLine && { startLine } } }];
}

function found(ruleId, level, text, file, line, helpUri) {
  flaggedFiles.add(path.normalize(file));
  helpLinks.set(ruleId, helpUri ?? undefined);
  results.push({ ruleId, level, message: { text }, locations: locationsOf(file, line) });
}

function notify(level, text, file) {
  notifications.push({ level, message: { text }, locations: file && locationsOf(file) });
}

const unparsedFiles = new Set();

function unparsed(file, line = 1) {
  if (!unparsedFiles.has(file)) notify("warning", `cannot parse line ${line}, so it may have missed something`, file);
  unparsedFiles.add(file);
}

/** The analysers read UTF-8 with LF. Each line keeps its number. */
function normalise(file) {
  const bytes = fs.readFileSync(file);
  const wide = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  const text = wide || isUtf8(bytes) ? new TextDecoder(wide).decode(bytes) : bytes.toString("latin1");
  const plain = Buffer.from(text.replaceAll("\r\n", "\n"));
  if (!plain.equals(bytes)) fs.writeFileSync(file, plain);
  // Semgrep reads the first line only of a file that may be run.
  if (text.startsWith("#!")) fs.chmodSync(file, 0o755);
}

const name = process.argv[2];
// With "./" before it, no file's name is taken for a flag.
const files = fs
  .readdirSync(".", { recursive: true })
  .filter((file) => fs.lstatSync(file).isFile())
  .map((file) => `./${file}`);
// The host makes this folder in every tree, under a longer name than any of the change's that is like it.
const earlier = `./${fs
  .readdirSync(".")
  .filter((folder) => /^porthole-before-*$/.test(folder))
  .sort()
  .at(-1)}/`;

function analyse(some) {
  for (const file of some) normalise(file);
  const own = some.filter((file) => ONLY[name]?.test(signsOf(file)) ?? true);
  if (own.length > 0) ANALYSERS[name](own);
}

try {
  analyse(files.filter((file) => !file.startsWith(earlier)));
  // An earlier version matters only if there is a finding that it could show to be old.
  analyse(files.filter((file) => file.startsWith(earlier) && flaggedFiles.has(file.slice(earlier.length))));
  const driver = { name, rules: [...helpLinks].map(([id, helpUri]) => ({ id, helpUri })) };
  const invocations = [{ executionSuccessful: true, toolExecutionNotifications: notifications }];
  console.log(JSON.stringify({ version: "2.1.0", runs: [{ tool: { driver }, invocations, results }] }));
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
