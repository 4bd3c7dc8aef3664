import type * as z from "zod";
import type { RunEvent } from "../contract/events.js";

/** One call, as the work sees it. It may outlast the request that began it. */
export interface Call {
  /** Fires if the caller cancels it, or the server stops. */
  readonly signal: AbortSignal;
  /** Says how it is going, in words that hold nothing from an input or a model. */
  tell(message: string): void;
  show(event: RunEvent): void;
  /** Names what a caller is given, beside the call's id, while it still runs. */
  meanwhile(soFar: () => object): void;
}

/** A tool, as the server offers it. */
export interface Action<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  output: z.ZodObject;
  /** It changes a workspace. No tool changes the caller's own files. */
  changesState?: boolean;
  perform(input: Input, call: Call): Promise<object>;
}

/** Types `perform` by `input`. */
export function action<Input>(typed: Action<Input>): Action {
  return typed;
}
