// The agents that `--agent` knows, and how often a worker may try. A new agent is a new row. --help loads this.

const FOLDER = "$HOME/.agent";

export const MAX_ATTEMPTS = 50;

/** porthole's own tries cost little, and differ from each other. */
export const DEFAULT_ATTEMPTS = { own: 6, other: 3 } as const;

export interface Agent {
  language: "python" | "node";
  /** Lines of shell that install it in the home folder, apart from the project's own packages. */
  install: string[];
  /** A script that has it work on PORTHOLE_TASK with the model PORTHOLE_MODEL, and ask nobody anything. */
  run: string;
}

export const AGENTS: Record<"mini-swe-agent" | "pi", Agent> = {
  "mini-swe-agent": {
    language: "python",
    install: [`python3 -m venv ${FOLDER}`, `${FOLDER}/bin/pip install --quiet --no-compile mini-swe-agent==2.4.6`],
    run: [
      "export MSWEA_CONFIGURED=1 MSWEA_COST_TRACKING=ignore_errors LITELLM_LOCAL_MODEL_COST_MAP=True",
      // porthole has already waited for a server that is away, and its other refusals are final.
      "export MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT=1",
      `exec ${FOLDER}/bin/mini --yolo --exit-immediately --model "openai/$PORTHOLE_MODEL" --task "$PORTHOLE_TASK"`,
    ].join("\n"),
  },
  pi: {
    language: "node",
    install: [
      `npm install --prefix ${FOLDER} --ignore-scripts --no-audit --no-fund @mariozechner/pi-coding-agent@0.73.1`,
    ],
    run: [
      `export PI_CODING_AGENT_DIR=${FOLDER} PI_OFFLINE=1`,
      `node -p 'JSON.stringify({ providers: { porthole: { baseUrl: process.env.OPENAI_BASE_URL, api: "openai-completions", apiKey: "none", models: [{ id: process.env.PORTHOLE_MODEL }] } } })' > ${FOLDER}/models.json`,
      `exec ${FOLDER}/node_modules/.bin/pi --print --no-session --provider porthole --model "$PORTHOLE_MODEL" "$PORTHOLE_TASK"`,
    ].join("\n"),
  },
};

export type AgentName = keyof typeof AGENTS;
