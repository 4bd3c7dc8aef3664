// What the analysers share: telling a file's language, and running a program.
const { spawnSync } = require("node:child_process");
const path = require("node:path");
const LANGUAGES = Object.entries(require("./languages.json")).map(([name, language]) => ({ name, ...language }));

/** By its extension in any case. For a script or a manifest, an interpreter on the first line comes before that. */
function languageOf({ name, text }) {
  const isRecipe = /^(Docker|Container)file\b/i.test(path.basename(name));
  const extension = path.extname(name).slice(1).toLowerCase();
  const firstLine = /^#!.*/.exec(text)?.[0] ?? "";
  const byName = LANGUAGES.find(({ extensions }) => extensions.includes(extension));
  if (byName && !byName.text) return byName;
  return (
    LANGUAGES.find(({ interpreters }) => interpreters && new RegExp(`\\b(${interpreters})\\b`).test(firstLine)) ??
    byName ??
    (isRecipe ? languageNamed("dockerfile") : undefined)
  );
}

function languageNamed(wanted) {
  return LANGUAGES.find(({ name, aliases = [] }) => [name, ...aliases].includes(wanted.toLowerCase()));
}

/** Gives the JSON that a program prints. Exit code 1 means only that it found something. */
function run(program, args, argv0 = program) {
  const options = { argv0, encoding: "utf8", maxBuffer: 2 ** 28 };
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, options);
  if (status === 0 || (status === 1 && stdout)) return JSON.parse(stdout);
  const said = error?.message ?? (stderr.trim() || stdout).replace(/\s+/g, " ").slice(0, 400);
  throw new Error(`${argv0} ended with ${signal ?? status}: ${said}`);
}

module.exports = { languageNamed, languageOf, run };
