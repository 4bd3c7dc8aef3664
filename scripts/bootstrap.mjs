// What `npm run demo` and `npm test` share. It runs before anything is installed, so it imports only from Node.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";

/**
 * Installs and builds the project, runs `main` with the context that `porthole setup` uses, and takes its
 * result as the exit status. `--yes` and `--offline` are read here, and `main` gets the other arguments.
 */
export async function bootstrap(main) {
  process.chdir(fileURLToPath(new URL("..", import.meta.url)));
  const args = process.argv.slice(2);
  const flags = { yes: args.includes("--yes"), offline: args.includes("--offline") };
  if (flags.offline) process.env.PORTHOLE_OFFLINE = "1";
  const rest = args.filter((arg) => arg !== "--yes" && arg !== "--offline");

  process.exitCode = await build();
  if (process.exitCode !== 0) return;

  const { PortholeError } = await import("../dist/contract/errors.js");
  const { terminalContext } = await import("../dist/setup/terminal.js");
  try {
    process.exitCode = await main(terminalContext(flags, process.env), rest);
  } catch (error) {
    if (!(error instanceof PortholeError)) throw error;
    console.error(`${error.message}\n${error.remedy}`);
    process.exitCode = 2;
  }
}

/** Runs a command to its end, and gives its exit status. An interrupted command is left to clean up after itself. */
export async function run([program, ...args], options = {}) {
  const child = spawn(program, args, { stdio: "inherit", ...options });
  // A terminal sends Ctrl-C to the child as well, and a second one would cut its clean-up short.
  const pass = (signal) => (signal === "SIGINT" && process.stdin.isTTY) || child.kill(signal);
  process.on("SIGINT", pass).on("SIGTERM", pass);
  const [code, signal] = await once(child, "exit");
  process.off("SIGINT", pass).off("SIGTERM", pass);
  return code ?? 128 + constants.signals[signal];
}

async function build() {
  const toStderr = { stdio: ["ignore", 2, 2] };
  // npm writes this file last, so an install that broke off is done again, as is one from before a pull.
  const installedMs = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (installedMs < statSync("package-lock.json").mtimeMs) {
    console.error("Installing dependencies");
    const status = await run(
      ["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"],
      toStderr,
    );
    if (status !== 0) return status;
  }
  return run([process.execPath, "scripts/build.mjs"], toStderr);
}
