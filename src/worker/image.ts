// What the worker knows of the image that it runs on.
import { existsSync, readFileSync } from "node:fs";
import { IMAGE_ENVIRONMENT } from "../contract/runtime.js";

/** The environment that the image means its programs to have. */
export function imageEnvironment(): NodeJS.ProcessEnv {
  const withheld = existsSync(IMAGE_ENVIRONMENT) ? JSON.parse(readFileSync(IMAGE_ENVIRONMENT, "utf8")) : {};
  return { ...process.env, ...withheld };
}
