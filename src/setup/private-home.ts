import { join } from "node:path";
import { cacheHome } from "../host/home.js";

interface PrivateHome {
  /** Ollama's HOME, where it keeps its key. */
  root: string;
  models: string;
  /** Where set-up installs Ollama when the machine has none. */
  prefix: string;
}

/** The folders of the Ollama that porthole runs for itself. The operator's own ~/.ollama is never touched. */
export function privateHome(env: NodeJS.ProcessEnv): PrivateHome {
  const root = join(cacheHome(env), "ollama");
  return { root, models: join(root, "models"), prefix: join(root, "program") };
}
