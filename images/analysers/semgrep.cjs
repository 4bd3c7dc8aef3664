// Semgrep's engine is run with a list of targets, each with its language. Its own command line would pass over
// files by their names (App.JS, x.d.ts, x.min.js) and say nothing, and would forget values in a long function.
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { programsIn } = require("./embedded.cjs");
const { languageNamed, languageOf, run } = require("./programs.cjs");

const ENGINE = path.join(__dirname, "semgrep/osemgrep");
const FLAGS = ["-json_nodots", "-fast", "-j", "1", "-timeout", "0", "-max_tainted_vars", "0"];
const LEVELS = { CRITICAL: "error", ERROR: "error", HIGH: "error", WARNING: "warning", MEDIUM: "warning" };
/** The engine's names for the two ways to read any file as text, by the names that rules give them. */
const TEXT_READERS = { regex: "regex", none: "regex", generic: "generic" };

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "semgrep-"));
const readJson = (...names) => JSON.parse(fs.readFileSync(path.join(...names), "utf8"));
const readersOf = ({ languages }) => languages.flatMap((name) => languageNamed(name)?.name ?? TEXT_READERS[name] ?? []);

function semgrep(files, report) {
  const packs = fs.readdirSync(path.join(__dirname, "rules")).map((name) => readJson(__dirname, "rules", name).rules);
  const own = Object.keys(process.env).flatMap((name) =>
    /^RULES_\d+$/.test(name) ? JSON.parse(process.env[name]).rules : [],
  );
  const readers = new Set([...packs.flat(), ...own].flatMap(readersOf));

  // Loading rules is most of a short run, so the files that need the same ones share a run.
  const runs = new Map();
  for (const file of files) {
    const targets = targetsIn(file).filter(({ reader }) => readers.has(reader));
    if (targets.some(({ isCode }) => isCode)) reportOddLineEnds(file, report);
    const rules = [...packs.flatMap((pack) => rulesFor(pack, targets, file.text)), ...own];
    const key = rules.map(({ id }) => id).join();
    if (!runs.has(key)) runs.set(key, { rules, targets: [] });
    runs.get(key).targets.push(...targets);
  }
  for (const { rules, targets } of runs.values()) scan(rules, targets, report);
}

/** A file as text, as its language, and as each program that it holds. `shows` marks the one that covers it. */
function targetsIn(file) {
  const language = languageOf(file);
  const isCode = language !== undefined && !language.text;
  const embedded = programsIn(file).map(({ language, text }) => {
    const copy = path.join(fs.mkdtempSync(path.join(scratch, "part-")), "program");
    fs.writeFileSync(copy, text);
    return { file, path: copy, reader: language, isCode: true };
  });
  return [
    { file, path: file.path, reader: "regex", shows: !isCode },
    { file, path: file.path, reader: "generic" },
    { file, path: file.path, reader: language?.name, isCode, shows: isCode },
    ...embedded,
  ];
}

/** Some interpreters end a comment at one of these, where the engine and the host see the line go on. */
function reportOddLineEnds({ path, text }, report) {
  for (const [index, line] of text.split("\n").entries()) {
    if (/\r[^\r]/.test(line))
      report.missed("cannot tell where a line with a lone carriage return ends", path, index + 1);
  }
}

/**
 * Following values is most of the work, and finds nothing in a file that lacks a rule's sign. A rule that has none
 * shares the inputs of its pack's first rule, and so its sign.
 */
function rulesFor(pack, targets, text) {
  const fits = (sign) => sign === undefined || new RegExp(sign).test(text);
  return pack
    .filter((rule) => targets.some(({ reader }) => readersOf(rule).includes(reader)))
    .filter(({ mode, metadata }) => mode !== "taint" || fits(metadata?.input ?? pack[0].metadata?.input));
}

function scan(rules, targets, report) {
  const listed = targets.map(({ file, path: fpath, reader: analyzer }) => [
    "CodeTarget",
    // A rule's `paths` are matched against `ppath`.
    {
      path: { fpath, ppath: `/${file.name.replace(/\.\w+$/, (end) => end.toLowerCase())}` },
      analyzer,
      products: ["sast"],
    },
  ]);
  const [rulesFile, targetsFile] = ["rules.json", "targets.json"].map((name) => path.join(scratch, name));
  fs.writeFileSync(rulesFile, JSON.stringify({ rules }, null, 1));
  fs.writeFileSync(targetsFile, JSON.stringify(["Targets", listed]));
  const { results, errors, paths, time } = run(
    ENGINE,
    ["-rules", rulesFile, "-targets", targetsFile, ...FLAGS],
    "semgrep-core",
  );

  const files = new Map(targets.map(({ path, file }) => [path, file]));
  const byId = new Map(rules.map((rule) => [rule.id, rule]));
  for (const { check_id: rule, path: target, start, extra } of results) {
    const { severity, message, metadata } = { ...byId.get(rule), ...extra };
    const source = extra.dataflow_trace?.taint_source?.[1]?.[0]?.start?.line;
    const place = { file: files.get(target).path, line: start.line, source };
    report.found({ rule, level: LEVELS[severity] ?? "note", message, ...place, help: metadata?.source });
  }
  for (const error of errors) reportError(error, files, report);
  for (const { location } of time.fixpoint_timeouts) {
    const { path, text } = files.get(location.path);
    report.missed("the function is too long to follow its values to the end", path, ...blockAt(text, location));
  }
  const scanned = new Set(paths.scanned);
  for (const { file, path, isCode, shows } of targets) {
    if (isCode && !scanned.has(path)) report.missed("it passed over the file", file.path);
    else if (shows && scanned.has(path)) report.read(file.path);
  }
}

function reportError({ error_type: type, message, rule_id: rule, location }, files, report) {
  const file = files.get(location?.path)?.path;
  const said = message.replace(/\s+/g, " ").trim();
  if (type[0] === "PartialParsing") {
    const lines = files.get(location.path).text.split("\n");
    for (const { start, end } of type[1]) {
      report.missed(`cannot parse line ${start.line}`, file, ...declarationAround(lines, start.line, end.line));
    }
  } else if (rule && !file) report.missed(`the rule "${rule}" is not valid, so it did not run. Correct it: ${said}`);
  else report.missed(rule ? `the rule "${rule}" failed: ${said}` : said, file);
}

/** What the engine cannot parse spoils its view of all the top-level declaration that holds it. */
function declarationAround(lines, firstLine, lastLine) {
  const starts = (line) => /^[\w@$]/.test(line);
  const length = lines.slice(lastLine).findIndex(starts);
  return [lines.slice(0, firstLine).findLastIndex(starts) + 1 || 1, length < 0 ? lines.length : lastLine + length];
}

/** The lines of the function that starts at a place. The engine gives no place for a file's top level. */
function blockAt(text, { start, end }) {
  if (start.offset === end.offset) return [];
  const lines = text.split("\n");
  const indentOf = (line) => line.search(/\S/);
  const indent = indentOf(lines[start.line - 1]);
  const length = lines.slice(start.line).findIndex((line) => /^\s*[\w@]/.test(line) && indentOf(line) <= indent);
  return [start.line, length > 0 ? start.line + length : lines.length];
}

module.exports = { semgrep };
