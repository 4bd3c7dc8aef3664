// The two layers that make the "analysers" image out of the default base: the programs, and porthole's rules for them.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { shipped, tagOf } from "../../backend/engine/recipe.js";
import type { BuildSite, Layer, LayerRecipe } from "../../backend/layers.js";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { clip, printable } from "../../contract/text.js";
import { PACKAGE_ROOT } from "../../host/package.js";
import { findProgram } from "../../host/programs.js";

const SOURCE = "images/analysers";
const REQUIREMENTS = `${SOURCE}/requirements.txt`;
const HOME = "opt/analysers";

/** Under this name and with this flag, Semgrep's engine is a whole program, and needs no Python. */
const SEMGREP = `#!/bin/sh\nexec /${HOME}/semgrep/osemgrep "$@" --experimental\n`;

const COPY = "COPY root/ /";

const PROGRAMS = /^root\/usr\/local\/bin\/|\/osemgrep$/;

/** No wheel has ShellCheck for Linux on Arm, so there it comes from its makers' image. */
const SHELLCHECK_IMAGE = "docker.io/koalaman/shellcheck:v0.11.0";

/** The lower layer comes first. */
export function analysersLayers(baseTag: string, site: BuildSite): Layer[] {
  const packs = readdirSync(join(PACKAGE_ROOT, SOURCE, "rules")).sort();
  const programs = tagOf("base", [baseTag, SEMGREP, SHELLCHECK_IMAGE, shipped(REQUIREMENTS)]);
  const own = [...scripts(), ...packs.map((name) => `rules/${name}`)].map((name) => shipped(`${SOURCE}/${name}`));
  return [
    {
      tag: programs,
      fill: (folder, architecture) => addPrograms(join(folder, "root"), architecture === "arm64", site),
    },
    { tag: tagOf("base", [programs, ...own]), fill: (folder) => addRules(join(folder, "root"), packs) },
  ];
}

async function addPrograms(root: string, isArm: boolean, site: BuildSite): Promise<LayerRecipe> {
  const [wheels, bin] = [join(root, HOME, "wheels"), join(root, "usr/local/bin")];
  for (const folder of [wheels, bin]) await mkdir(folder, { recursive: true });
  const pinned =
    shipped(REQUIREMENTS)
      .toString()
      .match(/^[\w-]+==\S+/gm) ?? [];
  const wanted = pinned.filter((pin) => !(isArm && pin.startsWith("shellcheck")));
  await fetchWheels(wanted, isArm ? "aarch64" : "x86_64", wheels, site);

  for (const name of ["ruff", "zizmor", ...(isArm ? [] : ["shellcheck"])]) {
    await rename(join(wheels, "bin", name), join(bin, name));
  }
  const semgrep = join(root, HOME, "semgrep");
  await rename(join(wheels, "semgrep/bin"), semgrep);
  await rename(join(semgrep, "semgrep-core"), join(semgrep, "osemgrep"));
  await writeFile(join(bin, "semgrep"), SEMGREP);
  // What stays of each wheel is its licence and its description.
  for (const name of readdirSync(wheels).filter((name) => !name.endsWith(".dist-info"))) {
    await rm(join(wheels, name), { recursive: true });
  }
  const sources = isArm ? [SHELLCHECK_IMAGE] : [];
  const copies = sources.map((image) => `COPY --from=${image} /bin/shellcheck /usr/local/bin/`);
  return { steps: [COPY, ...copies], programs: PROGRAMS, sources };
}

/** This machine's pip fetches the wheels, so its mirror and certificates apply, and the build needs no network. */
async function fetchWheels(pins: string[], machine: string, target: string, site: BuildSite): Promise<void> {
  const { env, signal, onProgress } = site;
  const pip = findProgram("pip3", env.PATH) ?? findProgram("pip", env.PATH);
  if (!pip) {
    const message = "The analysers are fetched with pip, and there is none on PATH.";
    throw new PortholeError("image", message, "Install pip (python3-pip on Debian), and run this again.");
  }
  const args = [
    "install",
    "--quiet",
    "--no-deps",
    "--no-compile",
    "--only-binary=:all:",
    "--python-version=3.12",
    ...["2_34", "2_28", "2_24", "2_17"].map((glibc) => `--platform=manylinux_${glibc}_${machine}`),
    `--target=${target}`,
    ...pins,
  ];
  onProgress?.("Fetching the analysers with pip (100 MB)");
  // Not in the working folder, whose .python-version could choose the Python.
  await promisify(execFile)(pip, args, { cwd: target, env, signal }).catch((cause) => {
    const said = /^ERROR: (.*)/m.exec(cause.stderr)?.[1] ?? messageOf(cause);
    const remedy = "Let pip reach its index, or name a folder that has the wheels in PIP_FIND_LINKS.";
    throw new PortholeError("image", `pip cannot fetch the analysers: ${clip(printable(said), 300)}`, remedy, {
      cause,
    });
  });
}

/** The engine does not follow YAML's aliases, so it gets the rules as JSON. */
async function addRules(root: string, packs: string[]): Promise<LayerRecipe> {
  const { parse } = (await import("yaml")).default;
  await mkdir(join(root, HOME, "rules"), { recursive: true });
  for (const name of scripts()) await writeFile(join(root, HOME, name), shipped(`${SOURCE}/${name}`));
  for (const name of packs) {
    const rules = parse(shipped(`${SOURCE}/rules/${name}`).toString());
    await writeFile(join(root, HOME, "rules", name.replace(/yaml$/, "json")), JSON.stringify(rules, null, 1));
  }
  return { steps: [COPY] };
}

/** What runs the analysers inside the container. */
function scripts(): string[] {
  return readdirSync(join(PACKAGE_ROOT, SOURCE))
    .filter((name) => /\.(cjs|json)$/.test(name))
    .sort();
}
