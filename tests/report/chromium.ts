import { findProgram } from "../../src/host/programs.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export function findChromium(env: NodeJS.ProcessEnv = process.env): string | undefined {
  return env.CHROME_BIN || NAMES.map((name) => findProgram(name, env.PATH ?? "")).find(Boolean);
}
