import { FRAME } from "../score/wording.js";
import type { LogRecord } from "./record.js";

type Line = Pick<LogRecord, "text" | "source" | "stamped">;

/** What belongs to a record: the stack trace or the diagnostic under it. */
export interface Body {
  /** Its last line. */
  end: number;
  /** The lines that name an exception or its cause. They stay when the trace must be cut. */
  causes: number[];
}

const MAX_BODY_LINES = 600;
/** How many lines of other services, or blank ones, may come between two lines of a trace. */
const MAX_GAP_LINES = 40;
const MAX_BLANK_LINES = 2;
/** How many lines of prose may follow a stamped line, as the rest of its message. */
const MAX_PROSE_LINES = 8;

const OPENS = /^\s*(?:\+ )?(?:Exception Group )?Traceback \(most recent/;
const CAUSE = /^\s*(?:Caused by|---> |\[cause\]: |Suppressed: )|^(?:[\w$]+\.)*[\w$]*(?:Exception|Error)(?:: |$)/;

/** Follows the lines of the one service that wrote line `start`, among those of any others. */
export function bodyOf(lines: ReadonlyMap<number, Line>, start: number): Body {
  const head = lines.get(start);
  const body: Body = { end: start, causes: [] };
  if (!head) return body;
  const headIndent = head.text.search(/\S/);
  let inTraceback = OPENS.test(head.text);
  let [blanks, prose] = [0, 0];
  for (let at = start + 1; at <= Math.min(start + MAX_BODY_LINES, body.end + MAX_GAP_LINES); at++) {
    const next = lines.get(at);
    if (!next) break;
    if (next.source !== head.source) continue;
    const indent = next.text.search(/\S/);
    if (indent < 0) {
      if (++blanks > MAX_BLANK_LINES) break;
      continue;
    }
    const isFrame = FRAME.test(next.text);
    // A Python traceback ends in its exception, whatever that is called.
    const closes: boolean = inTraceback && !isFrame && indent <= headIndent;
    const isCause = (closes && /^\s*[\w.]+(?::|$)/.test(next.text)) || CAUSE.test(next.text);
    const opens = OPENS.test(next.text);
    const isTrace = isFrame || ((isCause || opens) && (head.stamped || body.end > start));
    if (!isTrace && next.stamped) break;
    if (!isTrace && indent <= headIndent && !(head.stamped && ++prose <= MAX_PROSE_LINES)) break;
    if (isCause) body.causes.push(at);
    inTraceback = opens || (inTraceback && !closes);
    [body.end, blanks] = [at, 0];
  }
  return body;
}
