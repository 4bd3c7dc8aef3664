// The flags that several commands share. Like program.ts, this loads nothing heavy.
import { type Command, InvalidArgumentError, Option } from "commander";
import { SEVERITIES } from "../contract/severity.js";
import { DEFAULT_MODELS } from "../models/roles.js";
import { GUARDS } from "../sandbox/sandbox.js";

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

export function guards(text: string, earlier: string[] = []): string[] {
  const named = text.split(",");
  if (named.every((name) => GUARDS.some((guard) => guard === name))) return [...earlier, ...named];
  throw new InvalidArgumentError(`Give one or more of ${GUARDS.join(", ")}, with commas.`);
}

export function severity(flag: string, description: string): Option {
  return new Option(`${flag} <severity>`, description).choices(SEVERITIES);
}

export function modelFlags(command: Command): Command {
  return command
    .optionsGroup("Models:")
    .option("--ollama <url>", "an Ollama server; repeat it for fallback and spreading (default: OLLAMA_HOST)", collect)
    .option("--lead-model <name>", `plans, sums up and takes escalations (default: ${DEFAULT_MODELS.lead})`)
    .option("--worker-model <name>", `reads the slices (default: ${DEFAULT_MODELS.worker})`);
}

export function sandboxFlags(command: Command): Command {
  return command
    .optionsGroup("Isolation:")
    .option("--runtime <name>", "a container runtime, such as runsc for gVisor; on Kubernetes, a RuntimeClass")
    .option("--offline", "assemble the worker image with no registry; on Kubernetes, never pull it")
    .addOption(new Option("--backend <name>", "where workers run (default: engine)").choices(["engine", "kubernetes"]))
    .addOption(kubeFlag("context", "the kubeconfig's context"))
    .addOption(kubeFlag("namespace", "the namespace for the Pods"))
    .addOption(kubeFlag("image", "the worker image, as the cluster pulls it"));
}

function kubeFlag(name: string, description: string): Option {
  return new Option(`--kube-${name} <name>`, description).implies({ backend: "kubernetes" });
}

export function configFlag(command: Command): Command {
  return command.option("--config <file>", "read defaults for these flags from a YAML or JSON file");
}

export function storeFlags(command: Command): Command {
  return configFlag(command.option("--runs-dir <folder>", "where runs are recorded (default: .porthole/runs)"));
}

export function reportFlags(command: Command): Command {
  command
    .optionsGroup("Output:")
    .option("--json", "print one JSON object")
    .option("--sarif <file>", "write the findings as SARIF 2.1.0")
    .option("--html <file>", "write a self-contained HTML report")
    .option("--markdown <file>", "write a Markdown report");
  return storeFlags(command);
}

/** What `triage`, `review`, `run`, `runs resume` and `mcp` all take. */
export function runFlags(command: Command, failOn = "the job's"): Command {
  command
    .addOption(severity("--fail-on", `fail on a finding this severe or worse (default: ${failOn})`))
    .option("--suppress <file>", "fingerprints of accepted findings, one a line");
  modelFlags(command)
    .option("--reviewer-model <name>", "gives second opinions (default: the lead's)")
    .option("--synthesis-model <name>", "writes the summary (default: the lead's)")
    .option("--max-escalations <n>", "tries on the lead's model after a rejection (default: 1)", wholeNumber(0, 10))
    .option("--concurrency <n>", "workers at a time (default: 4)", wholeNumber(1, 256))
    .option(
      "--slots <n>",
      "calls that one Ollama works on at a time (default: OLLAMA_NUM_PARALLEL, or 1)",
      wholeNumber(1),
    )
    .option("--context-tokens <n>", "the models' context (default: 8192)", wholeNumber(512))
    .option("--no-cache", "neither use nor keep earlier results")
    .option("--allow-cloud", "allow a model that sends its input to a cloud");
  return sandboxFlags(command)
    .addOption(
      new Option("--network <mode>", "how workers reach the model (default: auto)").choices(["auto", "host", "relay"]),
    )
    .option("--accept-unenforced <limits>", "run commands although the engine does not enforce these limits", guards);
}

/** What `triage`, `review` and `run` take. */
export function jobFlags(command: Command, defaults: { maxSlices: string; failOn: string }): Command {
  command
    .addOption(
      new Option("--dry-run", "only show the slices; needs no engine and no model").conflicts([
        "sarif",
        "html",
        "markdown",
      ]),
    )
    .option("--max-slices <n>", `read at most this many slices (default: ${defaults.maxSlices})`, wholeNumber(1));
  return reportFlags(runFlags(command, defaults.failOn)).option(
    "--parent-run-id <id>",
    "record the caller's own run as the parent",
  );
}
