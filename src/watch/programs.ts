// What a command line runs: `node /usr/bin/npm ci` is npm, and `sh install.sh` is that script.
import { posix } from "node:path";
import { clip } from "../contract/text.js";

const MAX_COMMAND_CHARS = 300;

const SHELL = /^(a|ba|da|k|z)?sh$/;
const LOADER = /^ld(-[\w-]+)?\.so[\d.]*$/;
const INTERPRETER = /^(node|nodejs|bun|deno|python[\d.]*|perl|ruby|php)$/;
/** After one of these, an interpreter takes its code from the command line. */
const INLINE_CODE = /^(-[a-zA-Z]*[cep]|--eval|--print)(=|$)/;
const TAKES_A_VALUE = /^(-[oWX]|--require|--import|--loader|-r)$/;

export interface Program {
  /** For people to read. */
  command: string;
  /** The script's name if it runs one, and else the program's: "npm", "pip", "curl". */
  name: string;
  /** The file that holds its code. */
  file: string;
  /** A shell's `-c` script. */
  shellCode?: string;
  /** It runs whatever comes on its standard input. */
  runsInput?: boolean;
}

export function programOf(path: string, argv: readonly string[], cwd: string): Program {
  const own = posix.basename(path);
  const loaded = LOADER.test(own) ? argv.slice(argv[1] === "--library-path" ? 3 : 1) : [];
  if (loaded[0] && !LOADER.test(posix.basename(loaded[0])))
    return programOf(posix.resolve(cwd, loaded[0]), loaded, cwd);
  const called = own === "busybox" ? posix.basename(argv[0] ?? own) : own;
  const args = argv.slice(1);
  const command = clip([called, ...args].map(shellWord).join(" "), MAX_COMMAND_CHARS);
  const program = { command, name: called, file: path };
  const isShell = SHELL.test(called);
  if (!isShell && !INTERPRETER.test(called)) return program;

  for (const [at, arg] of args.entries()) {
    if (TAKES_A_VALUE.test(args[at - 1] ?? "")) continue;
    if (arg === "-" || (isShell && arg === "-s")) break;
    if (isShell && /^-[a-z]*c[a-z]*$/.test(arg)) return { ...program, shellCode: args[at + 1] };
    if (!isShell && arg === "-m") return { ...program, name: args[at + 1] ?? called };
    if (arg === "--version" || (!isShell && INLINE_CODE.test(arg))) return program;
    if (!arg.startsWith("-")) return { command, name: posix.basename(arg), file: posix.resolve(cwd, arg) };
  }
  return { ...program, runsInput: true };
}

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** To fetch packages and then run them is these programs' job. Any program can take such a name. */
export const PACKAGE_MANAGER: RegExp =
  /^(np[mx](-cli\.js)?|(yarn|pnpm|corepack)[\w.-]*|bun|pip[\d.]*|__pip-runner__\.py|uv|poetry|pdm|twine|cargo|go|gem|bundle|composer)$/;
