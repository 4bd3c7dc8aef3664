// All the commands of one container: where they start, and which of them still have processes.
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { CommandExit, RunOrder } from "../contract/frames.js";
import { ownProgram } from "../contract/runtime.js";
import { Command, type Stdio } from "./command.js";
import { SIGKILLED, watchLimits } from "./limits.js";
import { killEverything } from "./processes.js";

interface Surroundings {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The user's own variables, which beat porthole's. */
  taskEnv?: Record<string, string>;
  writable: readonly string[];
}

export class Commands {
  readonly #alive = new Set<Command>();
  #started = 0;

  constructor(private readonly surroundings: Surroundings) {}

  setEnv(env: Record<string, string>): void {
    Object.assign(this.surroundings.env, env);
  }

  start({ program, ...own }: Pick<RunOrder, "program" | "cwd" | "env">, stdio: Stdio): Command {
    const { surroundings } = this;
    const cwd = resolve(surroundings.cwd, own.cwd ?? ".");
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`there is no folder ${cwd}`);
    const env = { ...surroundings.env, PWD: cwd, ...surroundings.taskEnv, ...own.env };
    const argv = typeof program === "string" ? [...shell(), "-c", program] : program;
    if (argv.some((word) => word.includes("\0"))) throw new Error("an argument holds a NUL");

    const limitsHit = watchLimits(surroundings.writable);
    const [number, startedAlone] = [++this.#started, this.#alive.size === 0];
    const command: Command = new Command({ argv, cwd, env }, stdio, async (code): Promise<CommandExit> => {
      const hit = limitsHit();
      // At the memory limit the kernel kills one process, and the rest of its pipeline may still report success.
      const wasAlone = startedAlone && number === this.#started;
      if (!hit.includes("memory") || !(code === SIGKILLED || wasAlone)) return { code, hit };
      await command.kill();
      return { code: SIGKILLED, hit };
    });
    this.#alive.add(command);
    void command.gone.then(() => this.#alive.delete(command));
    return command;
  }

  /** Each command's reaper first clears up after it. The last blow is for whatever has got away from one. */
  async killAll(): Promise<void> {
    await Promise.all([...this.#alive].map((command) => command.kill()));
    killEverything();
  }
}

function shell(): string[] {
  return existsSync("/bin/sh") ? ["/bin/sh"] : ownProgram("sh");
}
