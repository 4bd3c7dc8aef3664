export type JsonSchema = { [keyword: string]: unknown };

export const TOOLS = ["read", "search", "shell", "context", "delegate"] as const;

export type ToolName = (typeof TOOLS)[number];

/** All that a worker may do, and what it owes. Every default is filled in. */
export type Contract = CommandContract | ModelContract;

interface ContractBase {
  worker: string;
  image?: string;
  /** It gets the slice's exact tree, in a writable copy, and not its windows. */
  workspace?: boolean;
  /** Variables for the programs that it runs. */
  env?: Record<string, string>;
  /** Its model, or its reviewer's, is reached through the relay, although only porthole's own code runs. */
  sealed?: boolean;
  /** Absent for a command whose output is kept as text. */
  output?: JsonSchema;
  criteria: string[];
  max_words?: number;
  /** A finding cites where an input comes from, and then where it is used. */
  flow?: boolean;
  budget: Budget;
  on_failure: "retry" | "partial" | "fail";
}

export interface CommandContract extends ContractBase {
  kind: "command";
  command: string[];
  /** A shell script that runs first. */
  prepare?: string;
  /** Those with which the command's output is a result. */
  exit_codes: number[] | "any";
  /** It prints SARIF, which the host turns into its answer. */
  sarif?: boolean;
  /** It runs under a tracer, with decoys in HOME. Such a command has a workspace. */
  watch?: boolean;
  /** It runs tests, which are counted from its output. */
  tally?: boolean;
}

export interface ModelContract extends ContractBase {
  kind: "model";
  task: string;
  /** A role, or a model's name. */
  model: string;
  tools: ToolName[];
  /** Patterns for the other inputs that `context` may draw on. */
  scope: string[];
  /** How many levels of children there may be below this worker, and how many children it may start. */
  delegation: { depth: number; children: number };
  /**
   * A program that speaks to the lead in the worker's place, as one that had taken the worker over would.
   * The isolation probes use it. No job can set it.
   */
  impostor?: string[];
}

/** For one attempt. */
export interface Budget {
  /** Time in a queue, or spent waiting for children, does not count. */
  seconds: number;
  /** Model calls. */
  steps: number;
  /** Prompt and output tokens of all calls, children's too. */
  tokens: number;
  /** The length of one reply. */
  answer_tokens: number;
  memory_mb: number;
  scratch_mb: number;
  cpus: number;
  /** Threads count too. */
  processes: number;
}

/** Enough to read a few files. */
export const WINDOW_LIMITS = { memory_mb: 256, scratch_mb: 64, cpus: 1, processes: 128 } as const;

/** Enough for a real project's install, build and tests. */
export const WORKSPACE_LIMITS = { memory_mb: 4096, scratch_mb: 2048, cpus: 4, processes: 1024 } as const;

/** A model on a small machine can take many minutes, and so can a test suite. A dead server is found out by other means. */
export function defaultSeconds({ kind, workspace }: Pick<Contract, "kind" | "workspace">): number {
  return kind === "command" && !workspace ? 120 : 1800;
}

export function hasTool(contract: Contract, tool: ToolName): boolean {
  return contract.kind === "model" && contract.tools.includes(tool);
}

/** Whether anything but porthole's own code can run in the container. */
export function runsForeignCode(contract: Contract): boolean {
  return contract.kind === "command" || Boolean(contract.image || contract.impostor) || hasTool(contract, "shell");
}
