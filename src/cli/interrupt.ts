const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

/** npm passes Ctrl-C on to a child that has already had it from the terminal. */
const SAME_KEYSTROKE_MS = 500;

/** Runs a command that winds down on the first signal. A second one ends it at once, and its workers end themselves. */
export async function interruptible(command: (signal: AbortSignal) => Promise<number>): Promise<number> {
  const controller = new AbortController();
  let first: { code: number; time: number } | undefined;
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      if (first && Date.now() - first.time > SAME_KEYSTROKE_MS) process.exit(code);
      first ??= { code, time: Date.now() };
      controller.abort();
    });
  }
  try {
    const code = await command(controller.signal);
    return first?.code ?? code;
  } catch (error) {
    if (first) return first.code;
    throw error;
  }
}
