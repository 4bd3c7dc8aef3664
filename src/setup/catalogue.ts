/** How to make one of the models in Ollama's library from its publisher's weights. */
export interface Recipe {
  /** On huggingface.co. */
  repository: string;
  quantize: "q4_K_M" | "q8_0";
  template: string;
  stop: string[];
}

/** Both families were tuned on ChatML. The template has no tools: porthole drives those through a schema. */
const CHATML = {
  template: "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n",
  stop: ["<|im_start|>", "<|im_end|>"],
};

/** Models under a billion parameters keep eight bits, which costs little at that size. */
export const CATALOGUE: ReadonlyMap<string, Recipe> = new Map([
  ["qwen2.5:7b", { repository: "Qwen/Qwen2.5-7B-Instruct", quantize: "q4_K_M", ...CHATML }],
  ["qwen2.5:3b", { repository: "Qwen/Qwen2.5-3B-Instruct", quantize: "q4_K_M", ...CHATML }],
  ["qwen2.5:1.5b", { repository: "Qwen/Qwen2.5-1.5B-Instruct", quantize: "q4_K_M", ...CHATML }],
  ["qwen2.5:0.5b", { repository: "Qwen/Qwen2.5-0.5B-Instruct", quantize: "q8_0", ...CHATML }],
  ["smollm2:1.7b", { repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct", quantize: "q4_K_M", ...CHATML }],
  ["smollm2:360m", { repository: "HuggingFaceTB/SmolLM2-360M-Instruct", quantize: "q8_0", ...CHATML }],
  ["smollm2:135m", { repository: "HuggingFaceTB/SmolLM2-135M-Instruct", quantize: "q8_0", ...CHATML }],
]);

/** Each is written out, since one size of a family can have a licence of its own. */
export const LICENCES: ReadonlyMap<string, string> = new Map([
  ["qwen2.5:7b", "Apache-2.0"],
  ["qwen2.5:3b", "Qwen Research licence, not for commercial use"],
  ["qwen2.5:1.5b", "Apache-2.0"],
  ["qwen2.5:0.5b", "Apache-2.0"],
  ["granite3.3:2b", "Apache-2.0"],
  ["smollm2:1.7b", "Apache-2.0"],
  ["smollm2:360m", "Apache-2.0"],
  ["smollm2:135m", "Apache-2.0"],
]);

export function withLicence(model: string): string {
  return LICENCES.has(model) ? `${model} (${LICENCES.get(model)})` : model;
}
