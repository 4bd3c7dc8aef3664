// A command's output on its way to the user. A pipe gets the bytes. A terminal and a CI runner would obey some of them.
import { fstatSync } from "node:fs";
import { Transform, type Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { UNPRINTABLE } from "../contract/text.js";

const ESC = "\x1b";

/** A control sequence, a string such as a title or a link, or a short escape. */
const SEQUENCE = new RegExp(
  `${ESC}(?:\\[[0-?]*[ -/]*[@-~]|[\\]PX^_][^\\x07${ESC}\\n]*(?:\\x07|${ESC}\\\\)|[ -/]*[0-~])`,
  "g",
);
const COLOUR = new RegExp(`^${ESC}\\[[\\d;:]*m$`);
/** What the next chunk may complete. */
const UNFINISHED = new RegExp(
  `(?:${ESC}(?:\\[[0-?]{0,64}[ -/]?|[\\]PX^_][^\\x07${ESC}\\n]{0,4096}${ESC}?|[ -/])?|\\r)$`,
);

/** GitHub Actions, Azure Pipelines and TeamCity. Any byte beyond ASCII may be part of a space. */
const WORKFLOW_COMMAND = /^[\t\v\f \x80-\xff]*:(?=:[\w-]{4,40}(?: |::))|##(?=(?:vso|teamcity)?\[[\w.-]{4,40}[\] ])/gim;
const CI_VARIABLES = ["GITHUB_ACTIONS", "TF_BUILD", "TEAMCITY_VERSION"];
const MAX_HELD_BYTES = 64 * 1024;
const LONGEST_COMMAND_NAME_BYTES = 64;

/** Ending what this gives flushes it, and leaves `output` open. */
export function guarded(output: Writable & { isTTY?: boolean; fd?: number }, env: NodeJS.ProcessEnv): Transform {
  const isFile = output.fd !== undefined && fstatSync(output.fd).isFile();
  const filters = [
    ...(output.isTTY ? [coloursOnly()] : []),
    ...(!isFile && CI_VARIABLES.some((name) => env[name]) ? [withoutWorkflowCommands()] : []),
  ];
  const apply = (chunk: Buffer, isLast: boolean) => filters.reduce((bytes, filter) => filter(bytes, isLast), chunk);
  const guard = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, apply(chunk, false)),
    flush: (done) => done(null, apply(Buffer.alloc(0), true)),
  });
  output.once("error", () => guard.destroy());
  guard.pipe(output, { end: false });
  return guard;
}

type Filter = (chunk: Buffer, isLast: boolean) => Buffer;

/** A carriage return would let a line hide what it had said, so it starts a new one. */
function coloursOnly(): Filter {
  const decoder = new StringDecoder("utf8");
  let held = "";
  let isColoured = false;
  return (chunk, isLast) => {
    const text = held + (isLast ? decoder.end(chunk) : decoder.write(chunk));
    const whole = isLast ? text : text.replace(UNFINISHED, "");
    held = text.slice(whole.length);
    const colours = (whole.match(SEQUENCE) ?? []).map((sequence) => (COLOUR.test(sequence) ? sequence : ""));
    isColoured ||= colours.some(Boolean);
    const pieces = whole.split(SEQUENCE).map((piece, index) => withoutControls(piece) + (colours[index] ?? ""));
    return Buffer.from(pieces.join("") + (isLast && isColoured ? `${ESC}[0m` : ""));
  };
}

function withoutControls(text: string): string {
  return text.replace(/\r+\n?/g, "\n").replace(UNPRINTABLE, (char) => ("\n\t".includes(char) ? char : ""));
}

/** A space breaks each command up, and every other byte passes. A runner reads whole lines, and so does this. */
function withoutWorkflowCommands(): Filter {
  let held = "";
  return (chunk, isLast) => {
    const text = (held + chunk.toString("latin1")).replace(WORKFLOW_COMMAND, "$& ");
    const lineStart = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
    const isTooLong = text.length - lineStart > MAX_HELD_BYTES;
    const end = isLast ? text.length : isTooLong ? text.length - LONGEST_COMMAND_NAME_BYTES : lineStart;
    held = text.slice(end);
    return Buffer.from(text.slice(0, end), "latin1");
  };
}
