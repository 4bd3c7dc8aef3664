import * as z from "zod";
import { PortholeError } from "../../contract/errors.js";
import type { LeadReply } from "../../contract/frames.js";
import { numbered } from "../../contract/protocol.js";
import { endLineOf, linesOf } from "../../contract/slice.js";
import { clip } from "../../contract/text.js";
import { formatsFor } from "./formats.js";
import { refuse, type Session } from "./session.js";

const MAX_LINES = 100;
const MAX_CHARS = 8000;

const request = z.object({ file: z.string(), start_line: z.int().min(1), end_line: z.int().min(1) });

/** Serves the `context` tool: more lines of the worker's own files, or of another input in its scope. */
export async function grantContext(session: Session, action: unknown): Promise<LeadReply> {
  const { context, task, windows } = session;
  const wanted = request.safeParse(action).data;
  if (!wanted || wanted.end_line < wanted.start_line)
    return refuse(session, "context needs a file and a range of lines");

  const own = windows.find(({ name, file }) => name === wanted.file || file === wanted.file);
  const input = session.inputs.find(({ file }) => file === (own?.file ?? wanted.file));
  if (!input || !(own || task.worker.inScope(input.file))) {
    return refuse(session, `${JSON.stringify(clip(wanted.file, 200))} is beyond the contract's scope`);
  }

  const range = {
    start_line: wanted.start_line,
    end_line: Math.min(wanted.end_line, wanted.start_line + MAX_LINES - 1),
  };
  const window = await context.job.slicer.read(input, range).catch((error: unknown) => {
    if (error instanceof PortholeError) return undefined;
    throw error;
  });
  const lines = window ? linesOf(window) : [];
  if (!window || lines.length === 0) return { status: 404, text: "Those lines cannot be read." };
  if (window.text.length > MAX_CHARS) return { status: 413, text: "That is too much. Ask for fewer lines." };

  const name = own?.name ?? input.file;
  // Lines beside a change are not part of it.
  const changed = windows.some((other) => other.changed) ? [] : undefined;
  windows.push({ ...window, name, changed });
  session.formats = formatsFor(task.worker.contract, task.sliceId, windows, true);
  const detail = `${input.file}:${window.start_line}-${endLineOf(window)}`;
  context.emit({ type: "granted", attempt_id: session.id, tool: "context", detail });
  return { status: 200, text: `File ${name}:\n${numbered(lines, window.start_line)}`, formats: session.formats };
}
