// Which of a project's dependencies is behind an act.
import type { Origin } from "../contract/watch.js";
import type { Program } from "./programs.js";

const MAX_LOADED = 8;

/** Where npm and its kin run a package's scripts, and where pip and uv build one. */
const INSTALLING =
  /\/node_modules\/((?:@[^/]+\/)?[^/.][^/]*)$|\/pip-(?:install|wheel|download)-[^/]+\/([^/]+)_[\da-f]{32}$|\/sdists-v\d+\/(?:pypi|index\/[^/]+)\/([^/]+)\//;
const INSTALLED_CODE =
  /^\/(?:workspace|home)\/(?:.*\/)?(?:node_modules\/((?:@[^/]+\/)?[^/.][^/]*)\/.*\.(?:[cm]?js|node)|site-packages\/(?:__pycache__\/)?(\w+)(?:[./-].*)?\.(?:pyc?|pth|so))$/;

/** The package whose install starts `program` in `cwd`, if one does. */
export function installOf(program: Program, cwd: string): Origin | undefined {
  const [, ofNode, ofPip, ofUv] = INSTALLING.exec(cwd) ?? [];
  const name = ofNode ?? ofPip ?? ofUv;
  if (name === undefined) return undefined;
  const script = ofNode ? (program.shellCode ?? program.command) : "pyproject.toml";
  return { package: name, script: script.slice(0, 200), installing: true };
}

/** A process's origins, once it has read the file at `path`. An install answers for all that it starts and loads. */
export function afterReading(origins: readonly Origin[], path: string, cwd: string): readonly Origin[] {
  const [first] = origins;
  const isSetup = path === `${cwd}/setup.py` || path.startsWith(`${cwd}/__pycache__/setup.`);
  if (first?.installing) return isSetup ? [{ ...first, script: "setup.py" }] : origins;
  const [, ofNode, ofPython] = INSTALLED_CODE.exec(path) ?? [];
  const name = ofNode ?? ofPython;
  if (name === undefined || name === first?.package) return origins;
  const script = path.replace(/^.*\/(?:node_modules|site-packages)\//, "").replace(/__pycache__\/(\w+)\..*/, "$1.py");
  return [{ package: name, script }, ...origins.filter((origin) => origin.package !== name)].slice(0, MAX_LOADED);
}
