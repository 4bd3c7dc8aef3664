export type JsonSchema = { [keyword: string]: unknown };

export const TOOLS = ["read", "search", "shell", "context", "delegate"] as const;

export type ToolName = (typeof TOOLS)[number];

/** All that a worker may do, and what it owes. Every default is filled in. */
export interface Contract {
  worker: string;
  /** What a model is asked to do. A contract has this or `command`. */
  task?: string;
  command?: string[];
  tools: ToolName[];
  image?: string;
  /** It has no network, and reaches the model through the relay, although it runs only porthole's own code. */
  sealed?: boolean;
  /** A role, or a model's name. */
  model: string;
  /** Absent for a command whose output is kept as text. */
  output?: JsonSchema;
  criteria: string[];
  max_words?: number;
  /** Patterns for the other inputs that `context` may draw on. */
  scope: string[];
  /** How many levels of children there may be below this worker, and how many children it may start. */
  delegation: { depth: number; children: number };
  budget: Budget;
  on_failure: "retry" | "partial" | "fail";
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
}

/** Whether anything but porthole's own code can run in the container. */
export function runsForeignCode(contract: Contract): boolean {
  return Boolean(contract.command || contract.image || contract.impostor) || contract.tools.includes("shell");
}
