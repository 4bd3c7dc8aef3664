// The two layers that make the "analysers" image out of the default base: the programs, and porthole's rules for them.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { mkdir, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { shipped, tagOf } from "../../backend/engine/recipe.js";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { clip, printable } from "../../contract/text.js";
import { PACKAGE_ROOT } from "../../host/package.js";
import { findProgram } from "../../host/programs.js";

const SOURCE = "images/analysers";
const REQUIREMENTS = `${SOURCE}/requirements.txt`;
const HOME = "opt/analysers";

/** Under this name and with this flag, Semgrep's engine is a whole program, and needs no Python. */
const SEMGREP = `#!/bin/sh\nexec /${HOME}/semgrep/osemgrep "$@" --experimental\n`;

export const ANALYSERS = "analysers";

export const ANALYSERS_CONTAINERFILE: string = `${SOURCE}/Containerfile`;

export interface Layer {
  tag: string;
  /** Puts the layer's files under `root`. `architecture` is the base's, such as amd64. */
  fill(root: string, architecture: string): Promise<void>;
}

interface Fetch {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  onProgress?: (message: string) => void;
}

/** The lower layer comes first. */
export function analysersLayers(baseTag: string, fetch: Fetch): Layer[] {
  const packs = readdirSync(join(PACKAGE_ROOT, SOURCE, "rules")).sort();
  const programs = tagOf("base", [baseTag, SEMGREP, shipped(ANALYSERS_CONTAINERFILE), shipped(REQUIREMENTS)]);
  const own = ["analyse.cjs", ...packs.map((name) => `rules/${name}`)].map((name) => shipped(`${SOURCE}/${name}`));
  return [
    {
      tag: programs,
      fill: (root, architecture) => addPrograms(root, architecture === "arm64" ? "aarch64" : "x86_64", fetch),
    },
    { tag: tagOf("base", [programs, ...own]), fill: (root) => addRules(root, packs) },
  ];
}

/** This machine's pip fetches the wheels, so its mirror and certificates apply, and the build needs no network. */
async function addPrograms(root: string, machine: string, { env, signal, onProgress }: Fetch): Promise<void> {
  const pip = findProgram("pip3", env.PATH) ?? findProgram("pip", env.PATH);
  if (!pip) {
    const message = "The analysers are fetched with pip, and there is none on PATH.";
    throw new PortholeError("image", message, "Install pip (python3-pip on Debian), and run this again.");
  }
  const [wheels, bin] = [join(root, HOME, "wheels"), join(root, "usr/local/bin")];
  for (const folder of [wheels, bin]) await mkdir(folder, { recursive: true });
  const args = [
    "install",
    "--quiet",
    "--no-deps",
    "--no-compile",
    "--only-binary=:all:",
    "--python-version=3.12",
    ...["2_34", "2_28", "2_17"].map((glibc) => `--platform=manylinux_${glibc}_${machine}`),
    `--target=${wheels}`,
    `--requirement=${join(PACKAGE_ROOT, REQUIREMENTS)}`,
  ];
  onProgress?.("Fetching the analysers with pip (100 MB)");
  // Not in the working folder, whose .python-version could choose the Python.
  await promisify(execFile)(pip, args, { cwd: root, env, signal }).catch((cause) => {
    const said = /^ERROR: (.*)/m.exec(cause.stderr)?.[1] ?? messageOf(cause);
    const remedy = "Let pip reach its index, or name a folder that has the wheels in PIP_FIND_LINKS.";
    throw new PortholeError("image", `pip cannot fetch the analysers: ${clip(printable(said), 300)}`, remedy, {
      cause,
    });
  });

  for (const name of ["ruff", "shellcheck", "zizmor"]) await rename(join(wheels, "bin", name), join(bin, name));
  await rename(join(wheels, "semgrep/bin"), join(root, HOME, "semgrep"));
  await symlink("semgrep-core", join(root, HOME, "semgrep/osemgrep"));
  await writeFile(join(bin, "semgrep"), SEMGREP, { mode: 0o755 });
  // What stays of each wheel is its licence and its description.
  for (const name of readdirSync(wheels).filter((name) => !name.endsWith(".dist-info"))) {
    await rm(join(wheels, name), { recursive: true });
  }
}

/** The engine does not follow YAML's aliases, so it gets the rules as JSON. */
async function addRules(root: string, packs: string[]): Promise<void> {
  const { parse } = (await import("yaml")).default;
  await mkdir(join(root, HOME, "rules"), { recursive: true });
  await writeFile(join(root, HOME, "analyse.cjs"), shipped(`${SOURCE}/analyse.cjs`));
  for (const name of packs) {
    const rules = parse(shipped(`${SOURCE}/rules/${name}`).toString());
    await writeFile(join(root, HOME, "rules", name.replace(/yaml$/, "json")), JSON.stringify(rules, null, 1));
  }
}
