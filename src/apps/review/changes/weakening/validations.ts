// A check of a value that is gone, while the value still goes where it can do harm.
import { clip } from "../../../../contract/text.js";
import { callsOf, countIn, type EditedFunction, isComment, type Line, type Weakening } from "./functions.js";
import type { Revision } from "./revision.js";
import { reach, SINKS, type Sink, wordsOf } from "./sinks.js";

interface Check {
  /** One of its groups is the value that is checked. */
  form: RegExp;
  /** Without any, the check has no other purpose than safety, wherever the value goes. */
  guards?: readonly Sink[];
  /** It limits a text's characters. Such a text often reaches its sink in another function. */
  isOfText?: true;
}

const EVERY_SINK = Object.keys(SINKS) as Sink[];
const INJECTED: Sink[] = ["code", "a command", "SQL"];

/** `V` stands for the value. */
const form = (...forms: RegExp[]) =>
  new RegExp(forms.map(({ source }) => source.replaceAll("(V)", String.raw`(?<![\w$.])([A-Za-z_$][\w$.]*)`)).join("|"));

const CHECKS: Check[] = [
  {
    form: form(
      /(V)\)?\s*[!=]==?\s*["']__proto__["']/,
      /["']__proto__["']\s*[!=]==?\s*(V)/,
      /__proto__.*\.(?:includes|indexOf|has|test)\((V)/,
    ),
  },
  {
    form: form(
      /\b\w*(?:[uU]nsafe|[iI]s_?[sS]afe|[fF]orbidden|[dD]angerous|[mM]alicious|[iI]llegal|[pP]ollut|allowed_host|[tT]rust|[cC]srf|verify_?[sS]ignature)\w*(?:\.(?:test|match|search|has|includes))?\((?:\w+=)?(V)/,
    ),
  },
  {
    form: form(
      /(V)\.(?:includes|indexOf|contains|starts[wW]ith)\(["'](?:\.\.|\\0)/,
      /["']\.\.[/\\]*["'] (?:not )?in (V)/,
      /\b(?:is_relative_to|commonpath|commonprefix|isPathInside|is_?[wW]ithin\w*|is_?[iI]nside\w*)\(\[?(V)/,
    ),
  },
  {
    form: form(
      /(V)\)?\.(?:starts[wW]ith|is_relative_to|is_absolute)\(/,
      /(V)\.indexOf\([\w$. +]+\)\s*[!=]==?\s*0/,
      /\b(?:isabs|isAbsolute|IsAbs|HasPrefix|islink)\((V)/,
    ),
    guards: ["a path", "an address", "a command"],
  },
  {
    form: form(
      /\.(?:test|fullmatch|MatchString)\((V)\)/,
      /(V)\.(?:match|search)\(\//,
      /\b(?:re\.(?:search|match|fullmatch)|preg_match)\(.+?,\s*(V)\s*[,)]/,
      /\.(?:search|match)\((V)\)/,
    ),
    guards: EVERY_SINK,
    isOfText: true,
  },
  {
    form: form(
      /\b[A-Z][A-Z_]+\.(?:has|includes)\((V)/,
      /\b\w*(?:[aA]llow|[wW]hite|[vV]alid)\w*\.(?:has|includes|indexOf)\((V)/,
      /(V) not in (?:[\w.]*(?:[A-Z_]{4}|allow|valid)|[[({])/,
      /(V)\.is(?:digit|alnum|identifier)\(/,
      /\b_?(?:is_?[vV]alid|validate|ensure|assert[A-Z_]|check[A-Z_]|verify)\w*\((?:\w+=)?(V)/,
    ),
    guards: EVERY_SINK,
  },
  {
    form: form(
      /\btypeof\s*\(?(V)\)?\s*[!=]==?\s*["'](?:string|number)/,
      /\b(?:isNaN|is(?:Safe)?Integer|is_numeric)\((?:\w+\()?(V)/,
    ),
    guards: INJECTED,
  },
];

const CONDITION = /^\s*(?:\}\s*)?(?:else\s+)?(?:if|elif|unless|assert|or|and|\|\||&&)(?![\w$])|(?:\|\||&&)$/;
const REFUSAL =
  /\b(?:throw|raise|return|continue|break|assert|abort|reject|die|exit|(?:cb|callback|next)\(\s*(?:new|err))\b/;
const CALL_STATEMENT = /^\s*(?:await\s+)?[\w$.]+\((?:[^()]|\([^()]*\))*\)?;?$/;
/** How far below its condition a refusal may be. */
const REFUSAL_LINES = 6;

export function removedValidations(revision: Revision): (edited: EditedFunction) => Weakening[] {
  // A function of the file's own is a check of the same kind as the one that it holds.
  const helpers = CHECKS.flatMap((check): Check[] => {
    const names = revision.deletedHelpers(check.form);
    return names.length > 0 ? [{ ...check, form: form(new RegExp(`${callsOf(names).source}(V)`)) }] : [];
  });
  const checks = [...CHECKS, ...helpers];
  const nearbySink = revision.sinkAmong([...INJECTED, "HTML"]);
  return (edited) => {
    const losses = checks.map(({ form }) => countIn(edited.was, form) - countIn(edited.is, form));
    if (losses.reduce((sum, loss) => sum + loss) <= 0) return [];
    const lost = checks.filter((_, at) => (losses[at] ?? 0) > 0);
    const lossOf = (check: Check, index: number) => lossAt(edited, index, check, revision, nearbySink) ?? [];
    return edited.removed.flatMap((index) => lost.flatMap((check) => lossOf(check, index)).slice(0, 1));
  };
}

function lossAt(
  { was, is }: EditedFunction,
  index: number,
  { form, guards, isOfText }: Check,
  revision: Revision,
  nearbySink: Sink | undefined,
): Weakening | undefined {
  const { text, line } = was[index] as Line;
  const [check, ...groups] = form.exec(text) ?? [];
  const value = groups.find(Boolean);
  if (!check || !value || isComment(text) || !refuses(was, index) || revision.adds(check)) return undefined;
  const names = namesOf(value, was.slice(0, index));
  const rest = is.filter((later) => later.line >= line && !isComment(later.text));
  const isUsed = rest.some(({ text }) => wordsOf(text).some((word) => names.includes(word)));
  if (!isUsed || isCheckedAnew(names, was, is)) return undefined;

  const reached = reach(names, rest, guards ?? EVERY_SINK);
  const nearby = isOfText && nearbySink ? `is still used, in a file that makes ${nearbySink}` : undefined;
  const use = reached ? `still reaches ${reached}` : guards ? nearby : "is still used";
  const finding = `The change removes the check \`${clip(text.trim(), 100)}\`, and \`${value}\` ${use}.`;
  return use ? { rule: "removed-validation", severity: "high", finding, line } : undefined;
}

function refuses(lines: Line[], index: number): boolean {
  const text = lines[index]?.text ?? "";
  if (CALL_STATEMENT.test(text)) return true;
  const next = lines.slice(index, index + 3 * REFUSAL_LINES).filter(({ text }) => !isComment(text));
  return CONDITION.test(text) && next.slice(0, REFUSAL_LINES).some(({ text }) => REFUSAL.test(text));
}

/** The value's name, and the names that it was made from, if the lines that made it are gone too. */
function namesOf(value: string, above: Line[]): string[] {
  const name = wordsOf(value).find((word) => word !== "this" && word !== "self") ?? value;
  const made = above.findLast(({ text }) => wordsOf(text.split("=")[0] ?? "").at(-1) === name && text.includes("="));
  const sources = made?.edited ? (made.text.split("=")[1]?.match(/[A-Za-z_$][\w$]*(?![\w$]*[.(])/g) ?? []) : [];
  return [name, ...sources];
}

/** Whether the value now goes to a function that was not called before, and that is there only to accept or refuse it. */
function isCheckedAnew(names: string[], was: Line[], is: Line[]): boolean {
  const known = new Set(was.flatMap(({ text }) => wordsOf(text)));
  return is.some(({ text, edited }) => {
    const [, callee, rest = ""] = /^\s*(?:if\s*\(?(?:!|not )?|await\s+)?(?:[\w$]+\.)*([\w$]+)\((.*)/.exec(text) ?? [];
    const isSink = EVERY_SINK.some((sink) => SINKS[sink].test(text));
    return edited && callee && !known.has(callee) && !isSink && wordsOf(rest).some((word) => names.includes(word));
  });
}
