// What `--watch` reports of a command.
import * as z from "zod";
import { SEVERITIES } from "./severity.js";

const text = z.string();

/** `host`: the lead saw it itself. `trace`: a tracer inside the container said so, beside the code that it watched. */
export const witness = z.enum(["host", "trace"]);
export type Witness = z.infer<typeof witness>;

/** A dependency, and its install script or the file of its code that was loaded. */
const origin = z.object({ package: text, script: text, installing: z.literal(true).optional() });
export type Origin = z.infer<typeof origin>;

const watchFinding = z.object({
  rule: text,
  severity: z.enum(SEVERITIES),
  finding: text,
  /** What it is about and who did it, without the parts that differ from run to run. Its fingerprint is made of this. */
  identity: text,
  seen_by: witness,
  /** The command line of the process responsible, where that is known. */
  process: text.optional(),
  /** The script in the workspace that did it, or that started the process which did. */
  script: text.optional(),
  /** What was done, without who did it. */
  deed: text.optional(),
  /** The dependencies that may be behind it, the likeliest first. */
  origins: z.array(origin).optional(),
});
export type WatchFinding = z.infer<typeof watchFinding>;

/** `by` is the first program that did it. */
const counted = z.object({ by: text, times: z.number() });

/** All of it comes from inside the container. Each list is in the order of first occurrence. */
const traced = z.object({
  /** The trace reaches the end of the command. */
  complete: z.boolean(),
  programs: z.array(counted.extend({ command: text })),
  /** Outside the workspace. A path that ends in "/" stands for all that is under it. */
  files: z.array(counted.extend({ path: text, access: z.enum(["read", "write"]), succeeded: z.boolean() })),
  connections: z.array(counted.extend({ address: text })),
  lookups: z.array(counted.extend({ name: text })),
  /** How many acts the lists had no room for. The rules saw those too. */
  unlisted: z.number(),
});
export type Traced = z.infer<typeof traced>;

export const watched = z.object({ findings: z.array(watchFinding), traced });
export type Watched = z.infer<typeof watched>;
