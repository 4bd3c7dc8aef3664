import { z } from "zod";
import type { RunEvent } from "../contract/events.js";
import { sha256 } from "../contract/protocol.js";

export const TRACE_FILE = "trace.jsonl";

/** `prev` is the hash of the line before, so that the hash of the last line vouches for them all. */
export type TraceLine = RunEvent & { time: string; prev: string | null };

export interface Trace {
  events: TraceLine[];
  /** The hash of the last whole line. */
  digest: string | null;
  /** The length of the whole lines. Anything after them was torn by a kill or a full disk. */
  bytes: number;
  /** The 1-based numbers of the lines that cannot be read, or that do not follow from the one before. */
  broken: number[];
}

const envelope = z.looseObject({ type: z.string(), time: z.string(), prev: z.string().nullable() });

export function traceLine(event: RunEvent, prev: string | null): string {
  return JSON.stringify({ time: new Date().toISOString(), ...event, prev });
}

export function parseTrace(text: string): Trace {
  const whole = text.slice(0, text.lastIndexOf("\n") + 1);
  const trace: Trace = { events: [], digest: null, bytes: Buffer.byteLength(whole), broken: [] };
  for (const [index, line] of whole.split("\n").slice(0, -1).entries()) {
    const event = eventIn(line);
    if (event) trace.events.push(event);
    if (event?.prev !== trace.digest) trace.broken.push(index + 1);
    trace.digest = sha256(line);
  }
  return trace;
}

function eventIn(line: string): TraceLine | undefined {
  try {
    return envelope.parse(JSON.parse(line)) as TraceLine;
  } catch {
    return undefined;
  }
}
