/**
 * Fetches five real projects from your registries, and puts a one-line bug into each. The folder is a set for fix.ts.
 *
 *     npx tsx bench/fix-projects.ts FOLDER
 */

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "./measure.js";

const PROJECTS = [
  { pypi: "click==8.1.8", file: "src/click/parser.py", from: "return opt[:2], opt[2:]", to: "return opt[:2], opt[1:]" },
  { pypi: "sqlparse==0.5.3", file: "sqlparse/utils.py", from: "val = val[1:-1]", to: "val = val[1:]" },
  { pypi: "tomlkit==0.13.2", file: "tomlkit/_utils.py", from: "d1[k] = d2[k]", to: "d2[k] = d2[k]" },
  { pypi: "toolz==1.0.0", file: "toolz/itertoolz.py", from: "return seq[-n:]", to: "return seq[n:]" },
  {
    npm: "minimist@1.2.8",
    file: "index.js",
    from: "return key in o;",
    to: "return key in obj;",
    // Its `npm test` also asks the registry for an audit.
    check: "npm run tests-only",
  },
];

const [set] = process.argv.slice(2);
if (!set) throw new Error("Name the folder to make.");

for (const { pypi, npm = "", file, from, to, check } of PROJECTS) {
  const [name = "", cwd] = [(pypi ?? npm).split(/[=@]/)[0], scratchFolder()];
  if (pypi) execFileSync("pip", ["download", "--quiet", "--no-deps", "--no-binary", name, pypi], { cwd });
  else execFileSync("npm", ["pack", "--silent", npm], { cwd });
  const folder = join(set, name);
  mkdirSync(folder, { recursive: true });
  execFileSync("tar", ["xf", join(cwd, readdirSync(cwd)[0] ?? ""), "-C", folder, "--strip-components", "1"]);

  const text = readFileSync(join(folder, file), "utf8");
  if (text.split(from).length !== 2) throw new Error(`${name}'s ${file} does not hold "${from}" once.`);
  writeFileSync(join(folder, file), text.replace(from, to));
  if (check) writeFileSync(`${folder}.check`, check);
}
