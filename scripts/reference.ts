// Writes the commands, flags and configuration keys into docs/cli.md, from their declarations: `npm run docs`.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Command, Option } from "commander";
import { createProgram } from "../src/cli/program.js";
import { DECLARATIONS, spelt } from "../src/options/declarations.js";

export const REFERENCE = "docs/cli.md";

const GENERATED = /(?<=<!-- generated -->\n).*(?=<!-- end -->)/s;
const FLAG_COLUMNS = 31;
const HELP_LINE = /\S.{0,64}(?= |$)/g;
const REPEATS = /; repeat it for more$/;
const DEFAULT = / \(default: (.*)\)$/;

/** One flag, with one meaning. Its default may differ by command. */
interface Flag {
  option: Option;
  help: string;
  defaults: Map<string, string | undefined>;
}

/** Those that do something, by the words that name them. */
export function commandsOf(parent: Command = createProgram(() => {}), above = ""): [name: string, command: Command][] {
  return parent.commands.flatMap((command) => {
    const name = `${above} ${command.name()}`.trim();
    return command.commands.length > 0 ? commandsOf(command, name) : [[name, command]];
  });
}

export function withReference(page: string): string {
  const commands = commandsOf();
  const keys = DECLARATIONS.filter(([, { from }]) => from.includes("config")).map(([name]) => spelt(name, "_"));
  const byCommands = new Map<string, string[]>();
  for (const flag of flagsOf(commands)) {
    const names = [...flag.defaults.keys()].join(", ");
    byCommands.set(names, [...(byCommands.get(names) ?? []), lineFor(flag)]);
  }
  const own = commands.flatMap(([name, command]) => [
    `### ${[name, ...argumentsOf(command)].join(" ").replaceAll("<", "\\<")}`,
    `${command.description().replace(/^./, (first) => first.toUpperCase())}.`,
    ...blockOf(byCommands.get(name)),
  ]);
  const shared = [...byCommands]
    .filter(([names]) => names.includes(","))
    .flatMap(([names, lines]) => [
      `### ${shortly(
        names.split(", "),
        commands.map(([name]) => name),
      )}`,
      ...blockOf(lines),
    ]);
  const configuration = ["## Configuration keys", `${keys.map((key) => `\`${key}\``).join(", ")}.`];
  const parts = ["## Commands", ...own, "## Shared flags", ...shared, ...configuration];
  return page.replace(GENERATED, () => `\n${parts.join("\n\n")}\n\n`);
}

function flagsOf(commands: [string, Command][]): Flag[] {
  const flags = new Map<string, Flag>();
  for (const [name, command] of commands) {
    for (const option of command.options.filter(({ hidden }) => !hidden)) {
      const help = option.description.replace(DEFAULT, "");
      const flag = flags.get(option.flags + help) ?? { option, help, defaults: new Map() };
      const given = typeof option.defaultValue === "number" ? String(option.defaultValue) : undefined;
      flag.defaults.set(name, DEFAULT.exec(option.description)?.[1] ?? given);
      flags.set(option.flags + help, flag);
    }
  }
  return [...flags.values()];
}

function shortly(names: string[], all: string[]): string {
  const others = all.filter((name) => !names.includes(name));
  return others.length + 2 < names.length ? `All but ${others.join(", ")}` : names.join(", ");
}

function lineFor({ option, help, defaults }: Flag): string {
  const isUniform = new Set(defaults.values()).size === 1;
  const each = [...defaults].flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  const [common] = defaults.values();
  const usual = isUniform ? common && `default: ${common}` : each.join("; ");
  const flags = option.argChoices ? `${option.long} ${option.argChoices.join("|")}` : option.flags;
  const [repeats, said] = [REPEATS.test(help) ? "..." : "", help.replace(REPEATS, "")];
  const lines = `${said}${usual ? ` (${usual})` : ""}`.match(HELP_LINE) ?? [];
  const head = flags + repeats;
  const indent = `\n${" ".repeat(FLAG_COLUMNS)}`;
  return (head.length < FLAG_COLUMNS - 1 ? head.padEnd(FLAG_COLUMNS) : head + indent) + lines.join(indent);
}

function blockOf(lines: string[] | undefined): string[] {
  return lines ? [lines.join("\n").replace(/^/gm, "    ")] : [];
}

function argumentsOf(command: Command): string[] {
  return command
    .usage()
    .split(" ")
    .filter((word) => word !== "[options]");
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) {
  writeFileSync(REFERENCE, withReference(readFileSync(REFERENCE, "utf8")));
}
