// The tools of a lasting workspace. What they give lands in a model's context, so it is short and redacted.
import { isUtf8 } from "node:buffer";
import { join, posix } from "node:path";
import { finished } from "node:stream/promises";
import * as z from "zod";
import { PortholeError } from "../contract/errors.js";
import { WORKSPACE } from "../contract/protocol.js";
import { change } from "../contract/tree.js";
import { openDestination } from "../host/destination.js";
import { redact } from "../material/redact.js";
import { Capture } from "../workspace/capture.js";
import { type Action, action } from "./action.js";
import { type ExecPolicy, fields, MAX_TEXT_CHARS } from "./exec-tool.js";
import { endOf, replyFor, replySchema, short } from "./reply.js";
import type { Roots } from "./roots.js";
import type { Session, Sessions } from "./sessions.js";
import { parent_run_id, text, where } from "./tools.js";

const PAGE_CHARS = 32_000;
const MAX_READ_BYTES = 16 * 2 ** 20;
const MAX_CHANGES = 100;
const MAX_WARNINGS = 10;
const RECENT_BYTES = 32 * 1024;

const workspace_id = z.string().max(100);
const path = text.describe("From the workspace's top. /tmp and the home folder can be named too.");
const offset = z.int().min(0).default(0).describe("The next_offset of an earlier reply, to get the next part.");
const encoding = z.enum(["utf8", "base64"]);
const warnings = z.array(z.string());
const page = {
  content: z.string(),
  encoding,
  redacted: z.boolean().describe("A secret was left out, so `content` is not exact."),
  next_offset: z.number().optional().describe("There is more."),
};

export function workspaceActions(sessions: Sessions, roots: Roots, policy: ExecPolicy): Action[] {
  const open = action({
    name: "workspace_open",
    description:
      "Open a sealed container on a copy of a folder, with no network. Files and background servers last from one workspace_run to the next. The folder itself does not change. It ends after 30 idle minutes.",
    input: z.strictObject({
      path: text.default(".").describe(`The folder. ${where(roots)}`),
      env: fields.env,
      watch: fields.watch,
      parent_run_id,
    }),
    output: z.object({ workspace_id, warnings }),
    changesState: true,
    async perform({ path, env, watch, parent_run_id }, call) {
      const session = await sessions.open(
        { ...(await roots.folder(path)), env, watch, ...policy },
        parent_run_id,
        call,
      );
      return { workspace_id: session.id, warnings: newWarnings(session) };
    },
  });

  const { watch: _, ...ofCommand } = fields;
  const run = action({
    name: "workspace_run",
    description:
      "Run a command in a workspace, and give its exit code and the end of its output. Commands may run side by side. Start a server with & in a shell.",
    input: z.strictObject({ workspace_id, ...ofCommand, cwd: text.optional().describe("From the workspace's top.") }),
    output: z.object({
      status: z.enum(["complete"]),
      failed: z.boolean().describe("The exit code is not 0."),
      exit_code: z.number(),
      stopped: z.enum(["timeout", "aborted", "memory"]).optional(),
      stdout: z.string(),
      stderr: z.string(),
      warnings,
    }),
    changesState: true,
    async perform({ workspace_id, command, timeout_seconds: timeoutSeconds, ...options }, call) {
      const session = sessions.get(workspace_id);
      const recent = { stdout: new Capture(0, RECENT_BYTES), stderr: new Capture(0, RECENT_BYTES) };
      call.meanwhile(() => shown({ stdout: String(recent.stdout.bytes()), stderr: String(recent.stderr.bytes()) }));
      const result = await session.box.exec(command, {
        ...options,
        timeoutSeconds,
        signal: call.signal,
        onOutput: (chunk, stream) => recent[stream].add(chunk),
      });
      const failed = result.exit_code !== 0;
      return { status: "complete", failed, ...result, ...shown(result), warnings: newWarnings(session) };
    },
  });

  const read = action({
    name: "workspace_read",
    description: "Read a file of a workspace. One that is not UTF-8 text comes as base64.",
    input: z.strictObject({ workspace_id, path, offset }),
    output: z.object(page),
    async perform({ workspace_id, path, offset }) {
      const { box, redacted } = sessions.get(workspace_id);
      const bytes = await box.read(path);
      if (bytes.length > MAX_READ_BYTES) {
        const message = `${path} is larger than ${MAX_READ_BYTES / 2 ** 20} MB.`;
        throw new PortholeError("input", message, "Take a part of it with workspace_run.");
      }
      const part = pageOf(bytes, offset);
      if (part.redacted) redacted.add(posix.resolve(WORKSPACE, path));
      return part;
    },
  });

  const write = action({
    name: "workspace_write",
    description: "Replace a file of a workspace, or make it and its folders.",
    input: z.strictObject({
      workspace_id,
      path,
      content: z.string().max(MAX_TEXT_CHARS),
      encoding: encoding.default("utf8"),
    }),
    output: z.object({ bytes: z.number() }),
    changesState: true,
    async perform({ workspace_id, path, content, encoding }) {
      const { box, redacted } = sessions.get(workspace_id);
      if (encoding === "base64" && !z.base64().safeParse(content.replace(/\s/g, "")).success) {
        throw new PortholeError("usage", "`content` is not base64.", "Leave `encoding` out for text.");
      }
      const bytes = Buffer.from(content, encoding);
      if (redacted.has(posix.resolve(WORKSPACE, path)) && bytes.includes("[REDACTED:")) {
        const message = `${path} holds a secret, and this would put the mark that stood for it in its place.`;
        throw new PortholeError("usage", message, "Change the file's other lines with workspace_run.");
      }
      await box.write(path, bytes);
      return { bytes: bytes.length };
    },
  });

  const patch = action({
    name: "workspace_patch",
    description: "Give all that has changed in a workspace, as a patch that `git apply` takes. It changes nothing.",
    input: z.strictObject({ workspace_id, offset }),
    output: z.object({
      changes: z.array(change).describe(`The first ${MAX_CHANGES}.`),
      changed: z.number(),
      file: z.string().describe("Holds the whole patch, exactly. The next workspace_patch replaces it."),
      ...page,
    }),
    async perform({ workspace_id, offset }) {
      const { box, directory } = sessions.get(workspace_id);
      const [changes, bytes, file] = [await box.changes(), await box.patch(), join(directory, "workspace.patch")];
      await finished(openDestination(file, "Check the server's --runs-dir.").end(bytes));
      const listed = changes.slice(0, MAX_CHANGES).map((one) => ({ ...one, path: short(one.path) }));
      const part = bytes.length <= MAX_READ_BYTES && pageOf(bytes, offset);
      return { changes: listed, changed: changes.length, file, ...part };
    },
  });

  const close = action({
    name: "workspace_close",
    description: "End a workspace, and give its run's result with any findings. Its files go, so take the patch first.",
    input: z.strictObject({ workspace_id }),
    output: replySchema,
    changesState: true,
    async perform({ workspace_id }) {
      const session = sessions.get(workspace_id);
      return replyFor(await sessions.close(session), session.directory, false);
    },
  });

  return [open, run, read, write, patch, close];
}

function shown({ stdout, stderr }: Record<"stdout" | "stderr", string>): Record<"stdout" | "stderr", string> {
  return { stdout: endOf(redact(stdout).text), stderr: endOf(redact(stderr).text) };
}

function newWarnings(session: Session): string[] {
  return session.warnings.splice(0, MAX_WARNINGS).map(short);
}

/** The whole is redacted before it is cut, so that no cut can hide what makes a secret known. */
function pageOf(bytes: Buffer, offset: number): z.infer<z.ZodObject<typeof page>> {
  const isText = isUtf8(bytes);
  // As Latin-1, every other byte comes through as it was.
  const { text, secrets } = redact(bytes.toString(isText ? "utf8" : "latin1"));
  const whole = isText ? text : Buffer.from(text, "latin1").toString("base64");
  const splitsPair = /[\ud800-\udbff]/.test(whole[offset + PAGE_CHARS - 1] ?? "");
  const end = offset + PAGE_CHARS + (splitsPair ? 1 : 0);
  return {
    content: whole.slice(offset, end),
    encoding: isText ? "utf8" : "base64",
    redacted: secrets.length > 0,
    ...(end < whole.length && { next_offset: end }),
  };
}
