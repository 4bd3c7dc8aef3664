// Each check gives what a page says that is not so.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { commandsOf } from "../../scripts/reference.js";
import { createProgram } from "../../src/cli/program.js";
import { commandsIn, type Page, pageOf } from "./pages.js";

const flagsByCommand = new Map(
  commandsOf().map(([name, { options }]) => [name, ["--help", ...options.map(({ long }) => long)]]),
);
const FLAGS = new Set(["--version", ...[...flagsByCommand.values()].flat()]);

/** Every name in the code, and in what is shipped or run beside it. */
const NAMES = new Set(
  ["src", "images", "deploy", "schema", "scripts", "bench", "tests/rig", "examples"]
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)))
    .concat("action.yml", "package.json")
    .filter((path) => /\.([cm]?[jt]s|json|ya?ml)$/.test(path) && statSync(path).isFile())
    .flatMap((path) => readFileSync(path, "utf8").match(/\w+/g) ?? [])
    // An option's key in a configuration is spelt from its name.
    .flatMap((name) => [name, name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)]),
);

const SCRIPTS = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).scripts);

export function missingFlags({ spans }: Page): string[] {
  return spans.flatMap((span) => {
    const [own] = span.replace(/^porthole /, "").split(" -- ");
    const command = [...flagsByCommand.keys()].find((name) => `${own} `.startsWith(`${name} `));
    if (!command && !own.startsWith("--")) {
      const isPartOfName = [...flagsByCommand.keys()].some((name) => name.startsWith(`${own} `));
      return /^porthole [a-z]/.test(span) && !isPartOfName ? [span] : [];
    }
    // Without porthole's name, `run` may as well be Docker's.
    if (command === "run" && own === span) return [];
    const known = command ? new Set(flagsByCommand.get(command)) : FLAGS;
    // A span such as --kube-* stands for several.
    const flags = own.match(/(?<=^|[\s[])--[a-z][\w-]*\w(?![\w*-])/g) ?? [];
    return flags.some((flag) => !known.has(flag)) ? [span] : [];
  });
}

/** Fields, options, functions and porthole's own variables, by their spelling. */
export function missingNames({ spans }: Page): string[] {
  const isName = /^([a-z]+(_[a-z\d]+)+|[a-z]+([A-Z][a-z\d]+)+|([A-Z][a-z]+){2,}|PORTHOLE_\w+)$/;
  const alone = spans.filter((span) => /^[\w.[\]]+(\(.*\)|[:=].*)?$/.test(span) && !/\.[a-z]{1,4}$/.test(span));
  const names = alone.flatMap((span) => span.replace(/[(:=].*/, "").split(/\W+/));
  return names.filter((name) => isName.test(name) && !NAMES.has(name));
}

export function missingFiles({ spans, blocks }: Page): string[] {
  const text = [...spans, ...blocks.filter(({ language }) => language === "sh").map(({ code }) => code)].join("\n");
  const paths = text.match(/(?<=^|\s)(bench|deploy|examples|images|schema)\/[\w./-]*\w(?![\w./*{<-])/gm) ?? [];
  const scripts = [...text.matchAll(/^npm run ([\w:]+)/gm)].map(([, name]) => name);
  return [...paths.filter((path) => !existsSync(path)), ...scripts.filter((name) => !SCRIPTS.includes(name))];
}

export function brokenLinks({ path, prose }: Page): string[] {
  const targets = [...prose.replace(/`.*?`/gs, "").matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return targets.filter((target) => {
    if (/^https?:/.test(target)) return false;
    const [file, anchor] = target.split("#");
    const to = file ? join(dirname(path), file) : path;
    if (!existsSync(to)) return true;
    const anchorOf = (heading: string) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-");
    return (
      anchor !== undefined &&
      !pageOf(to)
        .prose.match(/(?<=^#+ ).*/gm)
        ?.map(anchorOf)
        .includes(anchor)
    );
  });
}

/** Has the real parser read each command, with its flags' values, and runs none. */
export function refusedCommands(page: Page): string[] {
  return commandsIn(page).flatMap((args) => {
    const program = createProgram(() => {});
    const silent = { writeOut() {}, writeErr() {} };
    program.configureOutput(silent);
    for (const [, command] of commandsOf(program)) command.configureOutput(silent).action(() => {});
    try {
      program.parse(args, { from: "user" });
      return [];
    } catch (error) {
      return error.exitCode === 0 ? [] : [`porthole ${args.join(" ")}: ${error.message}`];
    }
  });
}
