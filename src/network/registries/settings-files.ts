// The user's own files of settings.
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, PortholeError } from "../../contract/errors.js";
import { basic } from "./registry.js";

export function inHome(env: NodeJS.ProcessEnv, ...path: string[]): string {
  return join(env.HOME || homedir(), ...path);
}

/** Where programs keep their settings, by the rules of Linux, macOS and Windows. */
export function configFolders(env: NodeJS.ProcessEnv): string[] {
  const folders = [env.XDG_CONFIG_HOME || inHome(env, ".config"), inHome(env, "Library/Application Support")];
  return [...folders, ...(env.APPDATA ? [env.APPDATA] : [])];
}

/** A file that is absent reads as an empty one. */
export function readSettings<T>(path: string, parse: (text: string) => T): T {
  try {
    const isThere = statSync(path, { throwIfNoEntry: false })?.isFile();
    return parse(isThere ? new TextDecoder().decode(readFileSync(path)) : "");
  } catch (cause) {
    // Past its first line, a parser's message quotes the file, which may hold a token.
    const message = `Your settings in ${path} cannot be read: ${messageOf(cause).split("\n")[0]}.`;
    throw new PortholeError("input", message, "Mend that file.");
  }
}

/** The logins of ~/.netrc, which pip and Go use. */
export function netrcOf(env: NodeJS.ProcessEnv): (url: URL) => string | undefined {
  const machines = readSettings(env.NETRC || inHome(env, ".netrc"), (text) =>
    text.split(/(?:^|\s)(?:machine|default)\s+/),
  );
  return ({ hostname }) => {
    const words = machines.map((entry) => entry.split(/\s+/)).find(([name]) => name === hostname) ?? [];
    const after = (key: string) => (words.includes(key) ? words[words.indexOf(key) + 1] : undefined);
    return after("password") && basic(after("login") ?? "", after("password"));
  };
}
