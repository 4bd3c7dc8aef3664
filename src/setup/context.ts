/** What every step of set-up is given. */
export interface SetupContext {
  env: NodeJS.ProcessEnv;
  /** Ask no image registry and no model library: assemble the base image, and take weights from their publisher. */
  offline: boolean;
  progress: Progress;
  /** Whether the operator allows a change outside porthole's own folder. */
  confirm(question: string): Promise<boolean>;
}

export interface Progress {
  say(message: string): void;
  /** Called often while `what` moves. */
  transfer(what: string, doneBytes: number, totalBytes: number): void;
}
