import * as z from "zod";
import { PortholeError } from "../../contract/errors.js";
import { AGENTS, type AgentName, MAX_ATTEMPTS } from "./agents.js";

/** What is to be mended, and by whom. With neither `agent` nor `command`, it is porthole's own worker. */
export interface FixTerms {
  /** A shell script that fails until the project is mended. The default is the project's own tests. */
  check?: string;
  /** What the worker is told, beside the check's output. */
  task?: string;
  agent?: AgentName;
  /** Any program. It finds its task in PORTHOLE_TASK. */
  command?: string[];
  /** How many tries at most. */
  attempts?: number;
  /** More files that a patch may not change, as .gitignore patterns. */
  protect?: string[];
}

const text = z
  .string()
  .max(20_000)
  .regex(/^[^\0]*$/, "It cannot hold a NUL");
const words = text.regex(/\S/, "It is empty");

const terms = z
  .object({
    check: words.optional(),
    task: text.optional(),
    agent: z.enum(Object.keys(AGENTS)).optional(),
    command: z.array(text).min(1).optional(),
    attempts: z.int().min(1).max(MAX_ATTEMPTS).optional(),
    protect: z.array(words).optional(),
  })
  .refine(({ agent, command }) => !(agent && command), {
    path: ["agent"],
    message: "Give an agent or a command, not both",
  });

export function checkTerms(given: FixTerms): void {
  const [issue] = terms.safeParse(given).error?.issues ?? [];
  if (!issue) return;
  const message = `\`${issue.path.join(".")}\` is not valid: ${issue.message}.`;
  throw new PortholeError("usage", message, "Correct it. docs/fix.md describes each option.");
}
