// Every option of a run, declared once. Its flag, its key in a configuration, its name in the library and its default
// all follow from its row: `leadModel` is `--lead-model` and `lead_model`.

import { GUARDS } from "../backend/backend.js";
import { SEVERITIES } from "../contract/severity.js";
import { DEFAULT_MODELS } from "../models/roles.js";
import type { ValueKind, ValueOf } from "./values.js";

export const DEFAULT_RUNS_DIR = ".porthole/runs";

/** A command takes the flags of the groups that it names. */
export type Group =
  | "gate"
  | "slices"
  | "servers"
  | "models"
  | "endpoint"
  | "cache"
  | "isolation"
  | "install"
  | "hosts"
  | "services"
  | "store"
  | "caller";

export interface Declaration {
  group: Group;
  value: ValueKind;
  /** What stands for the value in --help. A switch has none. */
  placeholder?: string;
  help: string;
  default?: unknown;
  /** A variable that, when it is set, beats the configuration. */
  variable?: string;
  /**
   * Where else than in a flag or a library call it may come from: a configuration, and the record of a run that is
   * resumed. What can weaken isolation comes from neither.
   */
  from: readonly ("config" | "record")[];
  /** The one value of it that can weaken isolation, and so is taken from neither. */
  weakens?: string;
}

const ANYWHERE = ["config", "record"] as const;
const text = { is: "text" } as const;
const model = { value: text, placeholder: "name", from: ANYWHERE } as const;
const kube = { group: "isolation", value: text, placeholder: "name", from: ANYWHERE } as const;

const OPTIONS = {
  failOn: {
    group: "gate",
    value: { is: "choice", of: SEVERITIES },
    placeholder: "severity",
    help: "fail on a finding this severe or worse",
    from: ANYWHERE,
  },
  /** Fingerprints. The flag names a file of them. */
  suppress: {
    group: "gate",
    value: { is: "texts" },
    placeholder: "file",
    help: "fingerprints of accepted findings, one a line",
    default: [],
    from: ["record"],
  },
  maxSlices: {
    group: "slices",
    value: { is: "count", least: 1 },
    placeholder: "n",
    help: "read at most this many slices",
    from: ANYWHERE,
  },

  ollama: {
    group: "servers",
    value: { is: "texts" },
    placeholder: "url",
    help: "an Ollama server; repeat it for fallback and spreading (default: OLLAMA_HOST)",
    variable: "OLLAMA_HOST",
    from: ANYWHERE,
  },
  openai: {
    group: "servers",
    value: { is: "texts" },
    placeholder: "url",
    help: "an OpenAI-style server, such as http://127.0.0.1:8080/v1; OPENAI_BASE_URL says whose key OPENAI_API_KEY is",
    from: ANYWHERE,
  },
  leadModel: { ...model, group: "servers", help: "plans, sums up and takes escalations", default: DEFAULT_MODELS.lead },
  workerModel: { ...model, group: "servers", help: "reads the slices", default: DEFAULT_MODELS.worker },

  reviewerModel: { ...model, group: "models", help: "gives second opinions (default: the lead's)" },
  synthesisModel: { ...model, group: "models", help: "writes the summary (default: the lead's)" },
  maxEscalations: {
    group: "models",
    value: { is: "count", least: 0, most: 10 },
    placeholder: "n",
    help: "tries on the lead's model after a rejection",
    default: 1,
    from: ANYWHERE,
  },
  concurrency: {
    group: "models",
    value: { is: "count", least: 1, most: 256 },
    placeholder: "n",
    help: "workers at a time",
    default: 4,
    from: ANYWHERE,
  },
  slots: {
    group: "models",
    value: { is: "count", least: 1 },
    placeholder: "n",
    help: "calls that one server works on at a time (default: OLLAMA_NUM_PARALLEL, or 1)",
    variable: "OLLAMA_NUM_PARALLEL",
    from: ANYWHERE,
  },
  modelWait: {
    group: "models",
    value: { is: "count", least: 1, most: 86_400 },
    placeholder: "seconds",
    help: "how long to wait for a model server that has stopped taking calls",
    default: 60,
    from: ANYWHERE,
  },
  contextTokens: {
    group: "models",
    value: { is: "count", least: 512 },
    placeholder: "n",
    help: "the models' context",
    default: 8192,
    from: ANYWHERE,
  },
  cache: {
    group: "cache",
    value: { is: "switch" },
    help: "neither use nor keep earlier answers and installs",
    default: true,
    from: ANYWHERE,
  },
  allowCloud: {
    group: "models",
    value: { is: "switch" },
    help: "allow a model that sends its input to a cloud",
    default: false,
    from: [],
  },
  withModel: {
    group: "endpoint",
    value: { is: "switch" },
    help: "let the command call the worker's model, at OPENAI_BASE_URL, ANTHROPIC_BASE_URL or OLLAMA_HOST",
    default: false,
    from: [],
  },
  maxTokens: {
    group: "endpoint",
    value: { is: "count", least: 1 },
    placeholder: "n",
    help: "refuse calls to the model once this many tokens are spent",
    default: 2_000_000,
    from: ["config"],
  },
  network: {
    group: "models",
    value: { is: "choice", of: ["auto", "host", "relay"] },
    placeholder: "mode",
    help: "how workers reach the model",
    default: "auto",
    from: ANYWHERE,
    weakens: "host",
  },

  runtime: {
    group: "isolation",
    value: text,
    placeholder: "name",
    help: "a container runtime, such as runsc for gVisor; on Kubernetes, a RuntimeClass",
    from: ["record"],
  },
  offline: {
    group: "isolation",
    value: { is: "switch" },
    help: "assemble the worker image with no registry; on Kubernetes, never pull it",
    variable: "PORTHOLE_OFFLINE",
    from: ANYWHERE,
  },
  backend: {
    group: "isolation",
    value: { is: "choice", of: ["engine", "kubernetes"] },
    placeholder: "name",
    help: "where workers run",
    default: "engine",
    from: ANYWHERE,
  },
  kubeContext: { ...kube, help: "the kubeconfig's context" },
  kubeNamespace: { ...kube, help: "the namespace for the Pods" },
  kubeImage: { ...kube, help: "the worker image, as the cluster pulls it" },
  acceptUnenforced: {
    group: "isolation",
    value: { is: "choices", of: GUARDS },
    placeholder: "limits",
    help: "run commands although the engine does not enforce these limits",
    default: [],
    from: [],
  },

  install: {
    group: "install",
    value: { is: "switch" },
    help: "first install the project's dependencies, from your own registries; hosts are then closed",
    default: false,
    from: [],
  },
  allowHost: {
    group: "hosts",
    value: { is: "texts" },
    placeholder: "host[:port]",
    help: "let commands reach this host, or *.suffix, through a proxy; repeat it for more",
    default: [],
    from: [],
  },
  includeCredentials: {
    group: "hosts",
    value: { is: "switch" },
    help: "put git history and files such as .env in a workspace, although a host is open",
    default: false,
    from: [],
  },

  service: {
    group: "services",
    value: { is: "texts" },
    placeholder: "name=image",
    help: "run this image beside the command, sealed; it answers on its name and on localhost; repeat it for more",
    default: [],
    from: ["record"],
  },
  compose: {
    group: "services",
    value: text,
    placeholder: "file",
    help: "do the same for the services of a Compose file",
    from: ["record"],
  },

  runsDir: {
    group: "store",
    value: text,
    placeholder: "folder",
    help: "where runs are recorded",
    default: DEFAULT_RUNS_DIR,
    from: ["config"],
  },
  parentRunId: {
    group: "caller",
    value: text,
    placeholder: "id",
    help: "record the caller's own run as the parent",
    from: ["record"],
  },
} as const satisfies Record<string, Declaration>;

type Rows = typeof OPTIONS;

export type OptionName = keyof Rows;

/** The options as someone gave them. */
export type GivenOptions = { -readonly [Name in OptionName]?: ValueOf<Rows[Name]["value"]> };

/** The options with their defaults filled in. */
export type FilledOptions = GivenOptions & {
  -readonly [Name in OptionName as Rows[Name] extends { default: unknown } ? Name : never]: ValueOf<
    Rows[Name]["value"]
  >;
};

export const DECLARATIONS = Object.entries(OPTIONS) as [OptionName, Declaration][];

/** `leadModel` as `lead-model`, or as `lead_model`. */
export function spelt(name: string, joiner: "-" | "_"): string {
  return name.replace(/[A-Z]/g, (capital) => joiner + capital.toLowerCase());
}
