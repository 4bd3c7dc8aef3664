// The flags that several commands share. Like program.ts, this loads nothing heavy.
import { type Command, InvalidArgumentError, Option } from "commander";
import { SEVERITIES } from "../contract/severity.js";
import { DECLARATIONS, type Declaration, type Group, type OptionName, spelt } from "../options/declarations.js";

const HEADINGS: Partial<Record<Group, string>> = {
  servers: "Models:",
  models: "Models:",
  endpoint: "Models:",
  isolation: "Isolation:",
  install: "Isolation:",
  hosts: "Isolation:",
  services: "Services:",
};

/** What a command says of a default that is its own. */
type Defaults = Partial<Record<OptionName, string>>;

/** Those of every command that may run models. */
export const RUN_GROUPS: readonly Group[] = ["gate", "servers", "models", "cache", "isolation", "store"];

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number, ${most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `${least} to ${most}`}.`,
    );
  };
}

export function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function severity(flag: string, description: string): Option {
  return new Option(`${flag} <severity>`, description).choices(SEVERITIES);
}

/** Adds the flags of these options, and of those in these groups, and --config. */
export function optionFlags(
  command: Command,
  wanted: readonly (Group | OptionName)[],
  defaults: Defaults = {},
): Command {
  for (const [name, option] of DECLARATIONS.filter(
    ([name, { group }]) => wanted.includes(group) || wanted.includes(name),
  )) {
    const flag = flagFor(name, option, defaults[name]).helpGroup(HEADINGS[option.group] ?? "Options:");
    command.addOption(name.startsWith("kube") ? flag.implies({ backend: "kubernetes" }) : flag);
  }
  return command.option("--config <file>", "read defaults for these flags from a YAML or JSON file");
}

export function reportFlags(command: Command): Command {
  return command
    .optionsGroup("Output:")
    .option("--json", "print one JSON object")
    .option("--sarif <file>", "write the findings as SARIF 2.1.0")
    .option("--html <file>", "write a self-contained HTML report")
    .option("--markdown <file>", "write a Markdown report");
}

export function filesOutFlags(command: Command): Command {
  return command
    .option("--out <folder>", "save the files that were added or changed in the workspace")
    .option("--patch <file>", "save all its changes as a patch that `git apply` takes");
}

/** Who takes part in a review, and what is left out of it. */
export function reviewFlags(command: Command): Command {
  const modelFindings = new Option(
    "--model-findings <mode>",
    "whether a model's findings are hints, can fail the review, or are not asked for (default: hint)",
  );
  return command
    .option(
      "--analysers <names>",
      '"auto" for all that fit, "none", or some of semgrep,ruff,shellcheck,zizmor (default: auto)',
    )
    .addOption(modelFindings.choices(["hint", "block", "off"]))
    .option("--run", "also install and test both sides of a change, watched, and report what only the change does")
    .option("--rules <path>", "your own Semgrep rules, as a file or a folder; repeat it for more", collect)
    .option("--exclude <pattern>", "review no file that fits this .gitignore pattern; repeat it for more", collect)
    .option(
      "--exclude-rule <rule>",
      "drop the findings of this rule, in which * is any text; repeat it for more",
      collect,
    );
}

/** What `triage`, `review` and `run` take. */
export function jobFlags(command: Command, defaults: Defaults, more: readonly Group[] = []): Command {
  const dryRun = new Option("--dry-run", "only show the slices; needs no engine and no model");
  command.addOption(dryRun.conflicts(["sarif", "html", "markdown"]));
  return reportFlags(optionFlags(command, [...RUN_GROUPS, "slices", "caller", ...more], defaults));
}

/** Commander is not told the default, which would hide whether the flag was given. */
function flagFor(name: string, { value, placeholder, help, default: usual }: Declaration, own?: string): Option {
  if (value.is === "switch") return new Option(`--${usual === true ? "no-" : ""}${spelt(name, "-")}`, help);
  const shown = own ?? (Array.isArray(usual) ? undefined : usual);
  const flag = new Option(`--${spelt(name, "-")} <${placeholder}>`, shown ? `${help} (default: ${shown})` : help);
  switch (value.is) {
    case "text":
      return flag;
    case "texts":
      return flag.argParser(collect);
    case "count":
      return flag.argParser(wholeNumber(value.least, value.most));
    case "choice":
      return flag.choices(value.of);
    case "choices":
      return flag.argParser((text, earlier: string[] = []) => {
        if (text.split(",").every((one) => value.of.includes(one))) return [...earlier, ...text.split(",")];
        throw new InvalidArgumentError(`Give one or more of ${value.of.join(", ")}, with commas.`);
      });
  }
}
