// ruff, ShellCheck and zizmor. Their own levels would stop most changes, so each finding is graded again.
const fs = require("node:fs");
const path = require("node:path");
const { languageOf, run } = require("./programs.cjs");

const TEST = /(^|\/)(tests?|testing|examples?|docs?)\/|(^|\/)(test_[^/]*|conftest\.py|[^/]*_test\.py)$/;

/** A shell given a built command, unverified TLS or SSH, a debugger left on, unescaped templates, and unsafe loading. */
const RUFF_ERRORS = ["S103", "S201", "S323", "S501", "S506", "S507", "S602", "S605", "S701"];
const RUFF_WARNINGS = /^S(102|202|30[1-8]|31[2-9]|32[14]|50[2-9]|60[1489]|61[0-2]|70[24])$/;
/** They fire on most code: assert, a silent except, any use of random or of subprocess. porthole finds secrets itself. */
const RUFF_LEFT_OUT = "S101,S105,S106,S107,S110,S112,S311,S603,S606,S607";

/** Warnings that mean a wiped disk or an injected command. */
const SHELLCHECK_ERRORS = [2114, 2115, 2156];
const SHELLCHECK_LEVELS = { error: "error", warning: "warning", info: "note" };
const SHELLCHECK_GIVES_UP = [1071, 1072, 1073];

const WORKFLOW = /(^|\/)\.github\/workflows\/[^/]*\.ya?ml$/i;
const ACTION = /(^|\/)action\.ya?ml$/i;

/** With "./" before it, no file's name is taken for a flag. */
const asArgument = (file) => `./${file.path}`;

function ruff(given, report) {
  const files = new Map(given.filter((file) => languageOf(file)?.name === "python").map((file) => [file.path, file]));
  if (files.size === 0) return;
  const flags = ["--isolated", "--no-cache", "--ignore-noqa", "--target-version=py314", "--output-format=json"];
  const rules = ["--exit-zero", "--select=S", `--ignore=${RUFF_LEFT_OUT}`];
  const said = run("ruff", ["check", ...flags, ...rules, ...[...files.values()].map(asArgument)]);
  const unparsed = new Set();
  for (const { code, message, filename, location, url } of said) {
    const file = path.relative(".", filename);
    if (/^S\d+$/.test(code)) {
      const level = ruffLevel(code, message, files.get(file).name);
      report.found({ rule: code, level, message, file, line: location.row, help: url });
    } else if (!unparsed.has(file)) {
      unparsed.add(file);
      report.missed(`cannot parse line ${location.row}, and so checks none of the file`, file);
    }
  }
  for (const file of files.keys()) report.read(file);
}

function ruffLevel(code, message, name) {
  if (message.includes("seems safe") || TEST.test(name)) return "note";
  if (RUFF_ERRORS.includes(code)) return "error";
  return RUFF_WARNINGS.test(code) ? "warning" : "note";
}

function shellcheck(given, report) {
  const files = given.filter((file) => languageOf(file)?.name === "bash" && !/^#!.*\b(z|fi|t?c)sh\b/.test(file.text));
  if (files.length === 0) return;
  // It has no flag to pass over its directives.
  for (const { path, text } of files) {
    fs.writeFileSync(path, text.replace(/#[^\S\n]*shellcheck\b(?![^\S\n]+shell=(ba|da|k)?sh$)/gm, "#"));
  }
  const { comments } = run("shellcheck", ["--norc", "--format=json1", "--severity=info", ...files.map(asArgument)]);
  const unparsed = new Set();
  for (const { code, level, message, line, file: argument } of comments) {
    const file = path.normalize(argument);
    if (SHELLCHECK_GIVES_UP.includes(code) && !unparsed.has(file)) {
      unparsed.add(file);
      report.missed(`cannot parse line ${line}, and so checks none of the file`, file);
    }
    // From SC1000 to SC1999 it speaks of syntax, and SC2148 asks for a first line that names the shell.
    if (code < 2000 || code === 2148) continue;
    const graded = SHELLCHECK_ERRORS.includes(code) ? "error" : SHELLCHECK_LEVELS[level];
    report.found({
      rule: `SC${code}`,
      level: graded,
      message,
      file,
      line,
      help: `https://www.shellcheck.net/wiki/SC${code}`,
    });
  }
  for (const { path } of files) report.read(path);
}

/** One file at a time, since one that it cannot parse ends its run. */
function zizmor(given, report) {
  const flags = ["--offline", "--no-config", "--no-ignores", "--strict-collection", "--format=sarif", "--quiet"];
  for (const file of given.filter(({ name }) => WORKFLOW.test(name) || ACTION.test(name))) {
    try {
      const [{ tool, results }] = run("zizmor", [...flags, asArgument(file)]).runs;
      for (const result of results) {
        const { ruleId: rule, message, locations } = result;
        const line = locations[0].physicalLocation.region.startLine;
        const help = tool.driver.rules.find(({ id }) => id === rule)?.helpUri;
        report.found({
          rule,
          level: zizmorLevel(result, file.text, line),
          message: message.text,
          file: file.path,
          line,
          help,
        });
      }
      report.read(file.path);
    } catch (error) {
      if (isForGitHub(file)) report.missed(error.message, file.path);
    }
  }
}

/** Ansible and others have files named action.yml too, and a workflow may be all comments. */
function isForGitHub({ name, text }) {
  return WORKFLOW.test(name) ? /^\s*[^#\s]/m.test(text) : /\bruns["']?\s*:/.test(text);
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

module.exports = { ruff, shellcheck, zizmor };
