// Reading a run back. Its directory may have come from anywhere, so no read leaves it and no shape is taken on trust.
import { createHash } from "node:crypto";
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
} from "node:fs";
import { join, sep } from "node:path";
import * as z from "zod";
import { messageOf, PortholeError, systemCode } from "../contract/errors.js";
import { id } from "../contract/ids.js";
import { sha256 } from "../contract/protocol.js";
import { type RunResult, runResult } from "../contract/result.js";
import { type Slicing, slicing } from "../contract/slice.js";
import { parseTrace, TRACE_FILE, type Trace } from "./trace.js";

export const MANIFEST_FILE = "run.json";
export const SLICES_FILE = "slices.json";
export const RESULT_FILE = "result.json";

const CHUNK = Buffer.allocUnsafe(64 * 1024);

/** run.json */
const manifest = z.object({
  format: z.literal(1),
  run_id: id,
  started: z.iso.datetime(),
  job: z.object({
    definition: z.record(z.string(), z.unknown()),
    directory: z.string(),
    has_code: z.boolean(),
    /** A program gave its workspaces their commands one by one, so it cannot be resumed. */
    lasting: z.boolean().optional(),
    /** A secret was taken out of a command or a script in `definition`. */
    redacted: z.boolean().optional(),
    /** It cannot be finished without `--install`. */
    installs: z.boolean().optional(),
  }),
  /** Those that a resumed run takes over. None of them weakens isolation. */
  options: z.record(z.string(), z.unknown()),
});
export type Manifest = z.infer<typeof manifest>;

/** A file of a run is not as it was written. `reason` follows its name in a sentence. */
export class Damage extends PortholeError {
  constructor(
    directory: string,
    readonly file: string,
    readonly reason: string,
  ) {
    const remedy =
      "`porthole runs verify` names all that was altered. Restore the run's directory, or run the job again.";
    super("storage", `${join(directory, file)} ${reason}.`, remedy);
  }
}

export function readStored(directory: string, name: string): Buffer {
  return withStored(directory, name, (descriptor) => readFileSync(descriptor));
}

export function hashStored(directory: string, name: string): string {
  return withStored(directory, name, (descriptor) => {
    const hash = createHash("sha256");
    for (let count = readSync(descriptor, CHUNK); count > 0; count = readSync(descriptor, CHUNK))
      hash.update(CHUNK.subarray(0, count));
    return hash.digest("hex");
  });
}

function withStored<Value>(directory: string, name: string, read: (descriptor: number) => Value): Value {
  const steps = name.split("/");
  const refuse = (reason: string) => new Damage(directory, name, reason);
  if (steps.some((step) => ["", ".", ".."].includes(step) || step.includes(sep)))
    throw refuse("is not a path inside the run");
  try {
    const top = realpathSync(directory);
    const isLinked = steps.some((_, at) => lstatSync(join(top, ...steps.slice(0, at + 1))).isSymbolicLink());
    if (isLinked) throw refuse("is a link, or lies behind one");
    const descriptor = openSync(join(top, name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      if (!fstatSync(descriptor).isFile()) throw refuse("is not a regular file");
      return read(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    throw error instanceof Damage ? error : unreadable(directory, name, error);
  }
}

/** Gives the value as it is stored, with the fields that `shape` does not name and in their order. */
export function readJson<Value>(directory: string, name: string, shape: z.ZodType<Value>): Value {
  const text = withStored(directory, name, (descriptor) => readFileSync(descriptor, "utf8"));
  try {
    const value = JSON.parse(text);
    shape.parse(value);
    return value;
  } catch (error) {
    throw new Damage(directory, name, error instanceof SyntaxError ? "is not JSON" : "does not hold what it should");
  }
}

export function has(directory: string, name: string): boolean {
  return lstatSync(join(directory, name), { throwIfNoEntry: false }) !== undefined;
}

/** Everything but folders, by its path in the run. No link is followed. */
export function entriesIn(directory: string, prefix = ""): { name: string; isFile: boolean }[] {
  try {
    return readdirSync(join(directory, prefix), { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory()
        ? entriesIn(directory, `${prefix}${entry.name}/`)
        : [{ name: prefix + entry.name, isFile: entry.isFile() }],
    );
  } catch (error) {
    throw error instanceof Damage ? error : unreadable(directory, prefix || ".", error);
  }
}

function unreadable(directory: string, name: string, error: unknown): Damage {
  const code = systemCode(error) ?? messageOf(error);
  return new Damage(directory, name, code === "ENOENT" ? "is missing" : `cannot be read (${code})`);
}

export function readManifest(directory: string): Manifest {
  const { format } = readJson(directory, MANIFEST_FILE, z.object({ format: z.unknown().optional() }));
  if (typeof format === "number" && format > 1)
    throw new PortholeError("storage", `The run in ${directory} is in a newer format.`, "Upgrade porthole.");
  return readJson(directory, MANIFEST_FILE, manifest);
}

export function readSlicing(directory: string): Slicing {
  return readJson(directory, SLICES_FILE, slicing);
}

/** A run that was killed early has no trace yet. */
export function readTrace(directory: string): Trace {
  return parseTrace(has(directory, TRACE_FILE) ? readStored(directory, TRACE_FILE) : "");
}

/** The result that the trace vouches for. Undefined for a run that has not come to an end since it last started. */
export function readResult(directory: string, { events, digest }: Trace): RunResult | undefined {
  if (!has(directory, RESULT_FILE)) return undefined;
  const result = readJson(directory, RESULT_FILE, runResult);
  const { digest: sealedBy, ...sealed } = result;
  // A line's hash is in the next line. A resumed run keeps its earlier result until it has a new one.
  const ending = events.find((_, at) => (events[at + 1]?.prev ?? digest) === sealedBy);
  if (ending?.type !== "run-ended") {
    throw events.at(-1)?.type === "run-ended"
      ? new Damage(directory, RESULT_FILE, "has a digest that is not the trace's: one of the two was changed")
      : new Damage(directory, TRACE_FILE, "was cut short: it lacks the ending that result.json names");
  }
  if (ending.result_sha256 !== sha256(JSON.stringify(sealed))) throw new Damage(directory, RESULT_FILE, "was changed");
  return ending === events.at(-1) ? result : undefined;
}

/** For a reader that goes on without a damaged file. */
export function unlessDamaged<Value>(
  read: () => Value,
  onDamage: (damage: Damage) => void = () => {},
): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    onDamage(error);
    return undefined;
  }
}
