import type { ToolName } from "../contract/contract.js";
import type { WorkerData } from "./schema.js";

interface Role {
  task: string;
  tools: ToolName[];
  output: NonNullable<WorkerData["output"]>;
}

export const ROLES: Record<NonNullable<WorkerData["role"]>, Role> = {
  explore: {
    task: "Explore the files, and say what they are for and how they fit together. Cite the lines that show it.",
    tools: ["read", "search"],
    output: "answer",
  },
  plan: {
    task: "Plan the work on these files as a few ordered steps. Cite the lines that each step touches.",
    tools: ["read", "search"],
    output: {
      type: "object",
      properties: {
        steps: {
          type: "array",
          minItems: 1,
          maxItems: 7,
          items: {
            type: "object",
            properties: {
              step: { type: "string", maxLength: 300 },
              evidence: { type: "array", items: { type: "string" } },
            },
            required: ["step", "evidence"],
          },
        },
      },
      required: ["steps"],
    },
  },
  "code-review": {
    task: 'Review the code. Report its worst defect in one sentence, or severity "none" if it has no defect. Ignore style.',
    tools: [],
    output: "finding",
  },
};
