export type ErrorCode = "usage" | "input" | "engine" | "image" | "model" | "isolation" | "storage";

/** A problem that the operator can mend. The message names the cause, and `remedy` says what to do. */
export class PortholeError extends Error {
  override readonly name = "PortholeError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly remedy: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** What `exec` exits with after a failure of porthole's own, as `docker run` and `timeout` do. */
export const EXEC_FAILED = 125;

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a system error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}
