// Compiling takes a third of the time of a short `exec`, so the build keeps V8's bytecode beside the bundle.
// Another version of Node refuses that bytecode, and compiles as usual.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { PACKAGE_ROOT } from "../host/package.js";
import type { commands } from "./commands.js";
import type * as dryRun from "./dry-run.js";

type Commands = typeof commands;

let loaded: Commands | undefined;

export function load<Name extends keyof Commands>(name: Name): ReturnType<Commands[Name]> {
  loaded ??= runBundle<{ commands: Commands }>("commands").commands;
  return loaded[name]() as ReturnType<Commands[Name]>;
}

export function loadDryRun(): typeof dryRun {
  return runBundle("dry-run");
}

/** scripts/build.mjs makes each bundle one function. */
function runBundle<Exports>(name: string): Exports {
  const filename = join(PACKAGE_ROOT, `dist/cli/${name}.js`);
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: readFileSync(`${filename}.v8`) });
  return script.runInThisContext()(createRequire(filename), pathToFileURL(filename).href);
}
