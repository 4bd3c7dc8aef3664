import * as z from "zod";
import { type TracedEvent, tracedEvent } from "../contract/events.js";
import { sha256 } from "../contract/protocol.js";

export const TRACE_FILE = "trace.jsonl";

/** `prev` is the hash of the line before, so that the hash of the last line vouches for them all. */
const link = z.object({ time: z.iso.datetime(), prev: z.string().nullable() });

/** A later release may add events. They are links of the chain, and are otherwise passed over. */
const laterEvent = z.object({ type: z.string() });
const KNOWN_TYPES = new Set<unknown>(tracedEvent.options.map(({ shape }) => shape.type.value));

export type TraceLine = TracedEvent & z.infer<typeof link>;

export interface Trace {
  events: TraceLine[];
  /** The hash of the last whole line. */
  digest: string | null;
  /** The length of the whole lines. */
  bytes: number;
  /** Something follows the whole lines, as a kill or a full disk can leave it. */
  torn: boolean;
  /** Where the chain does not hold. Each follows the file's name in a sentence. */
  breaks: string[];
}

export function traceLine(event: TracedEvent, prev: string | null): string {
  return JSON.stringify({ time: new Date().toISOString(), ...event, prev });
}

export function parseTrace(content: Buffer | string): Trace {
  const stored = Buffer.from(content);
  const bytes = stored.lastIndexOf("\n") + 1;
  const trace: Trace = { events: [], digest: null, bytes, torn: bytes < stored.length, breaks: [] };
  let followsEvent = true;
  for (let start = 0, number = 1; start < bytes; number++) {
    const line = stored.subarray(start, stored.indexOf("\n", start));
    const event = eventIn(line);
    if (event && KNOWN_TYPES.has(event.type)) trace.events.push(event);
    if (!event) trace.breaks.push(`has something other than an event at line ${number}`);
    if (event && followsEvent && event.prev !== trace.digest) {
      trace.breaks.push(
        number === 1
          ? "has lost its first lines"
          : `was changed at line ${number - 1}, or between it and line ${number}, which does not follow from it`,
      );
    }
    followsEvent = event !== undefined;
    trace.digest = sha256(line);
    start += line.length + 1;
  }
  return trace;
}

export function eventsOf<Type extends TracedEvent["type"]>(
  trace: Trace,
  type: Type,
): Extract<TraceLine, { type: Type }>[] {
  return trace.events.filter((event): event is Extract<TraceLine, { type: Type }> => event.type === type);
}

function eventIn(line: Buffer): TraceLine | undefined {
  try {
    const value = JSON.parse(line.toString());
    const shape = KNOWN_TYPES.has(value.type) ? tracedEvent : laterEvent;
    return link.safeParse(value).success && shape.safeParse(value).success ? value : undefined;
  } catch {
    return undefined;
  }
}
