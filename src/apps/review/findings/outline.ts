// Where a line stands in its file, in terms that outlast a move, a new layout and new names.

import { groupBy } from "../../../contract/groups.js";
import type { Citation } from "../../../contract/slice.js";
import { isProgram, type Statement, statementsOf } from "./statements.js";

/** How far back, and how many, the statements are that count as leading up to another. */
const MAX_LOOK_BACK = 200;
const MAX_FLOW_STATEMENTS = 8;
/** A line with more, as in minified code, is taken whole. */
const MAX_STATEMENTS_OF_A_LINE = 3;

const LAYOUT = /^(?:[(),;\\]|const|let|var)$/;
const NAME = /^[\p{L}_$]/u;
const ASSIGNS = /^[-+*.|&:]?=$/;
const DEFINES = /^(?:def|function|func|fn|class|module|=>)$/;
const CONTROLS = /^(?:if|else|elif|for|foreach|while|do|switch|case|try|catch|finally|with|synchronized)$/;
const MODIFIERS =
  /^(?:export|default|async|const|let|var|public|private|protected|static|final|abstract|return|await)$/;

/** A function, a class, a route or a key of a manifest. */
export interface Scope {
  /** Its name and those around it, each followed by a line break. It is empty for a file's top level. */
  path: string;
  /** The addresses that it serves, as it and those around it name them. */
  routes: string;
}

export interface Site {
  scope: Scope;
  /** The tokens of the line's statement. */
  statement: string[];
  /** The same, after those of the statements that give its names their values. */
  flow: string[];
}

type PlacedStatement = Statement & { scope: Scope; index: number; isHeader: boolean };

export class Outline {
  /** Only in a program is a word a name, which can change and mean the same. */
  readonly hasNames: boolean;
  readonly #statements: PlacedStatement[];
  readonly #byLine = new Map<number, PlacedStatement[]>();
  readonly #byScope: Map<string, Statement[]>;
  readonly #names = new Map<string, Set<string>>();
  readonly #sites = new Map<number, Site>();

  constructor(file: string, text: string) {
    this.hasNames = isProgram(file);
    const around: { indent: number; scope: Scope }[] = [];
    let decorators: string[] = [];
    this.#statements = statementsOf(file, text).map((statement, index) => {
      while ((around.at(-1)?.indent ?? -1) >= statement.indent) around.pop();
      const outer = around.at(-1)?.scope ?? { path: "", routes: "" };
      const name = this.hasNames ? definedBy(statement) : keyOf(statement);
      const routes = [...decorators, ...statement.tokens.filter(isRoute)];
      decorators = statement.tokens[0] === "@" ? routes : [];
      const scope = name ? { path: `${outer.path}${name}\n`, routes: outer.routes + routes.join("") } : outer;
      if (name) around.push({ indent: statement.indent, scope });
      return { ...statement, scope, index, isHeader: Boolean(name) };
    });
    this.#byScope = groupBy(this.#statements, ({ scope }) => scope.path);
    for (const statement of this.#statements) {
      for (let line = statement.firstLine; line <= statement.lastLine; line++) {
        if (!this.#byLine.get(line)?.push(statement)) this.#byLine.set(line, [statement]);
      }
    }
  }

  has({ path }: Scope): boolean {
    return this.#byScope.has(path);
  }

  namesIn({ path }: Scope): Set<string> {
    const names = this.#names.get(path) ?? new Set(this.#byScope.get(path)?.flatMap(({ tokens }) => namesOf(tokens)));
    this.#names.set(path, names);
    return names;
  }

  siteAt({ line, text }: Citation): Site {
    const site = this.#sites.get(line) ?? this.#find(line, text);
    this.#sites.set(line, site);
    return site;
  }

  #find(line: number, text: string): Site {
    const all = this.#byLine.get(line) ?? [];
    const bodies = all.filter(({ opens }) => !opens);
    const chosen = bodies.length > 0 && all.length <= MAX_STATEMENTS_OF_A_LINE ? bodies : all;
    const statement =
      chosen.length > 0 ? chosen.flatMap(({ tokens }) => tokens).filter(isContent) : [`"${text.trim()}`];
    const { scope = { path: "", routes: "" }, index = 0 } = chosen[0] ?? {};
    const wanted = new Set(this.hasNames ? namesOf(statement) : []);
    const steps: string[][] = [];
    for (const before of this.#statements.slice(Math.max(0, index - MAX_LOOK_BACK), index).reverse()) {
      const { tokens, scope: own } = before;
      const isInReach = own.path === scope.path || (own.path !== "" && scope.path.startsWith(own.path));
      if (!isInReach || steps.length === MAX_FLOW_STATEMENTS) continue;
      if (!assignedBy(before).some((name) => wanted.has(name))) continue;
      steps.unshift(tokens.filter(isContent));
      for (const name of namesOf(tokens)) wanted.add(name);
    }
    return { scope, statement, flow: [...steps.flat(), ...statement] };
  }
}

/** Whether a token is a name that its author chose, and not a member of something. */
export function isName(tokens: readonly string[], index: number): boolean {
  return NAME.test(tokens[index] ?? "") && !/^(?:\.|->)$/.test(tokens[index - 1] ?? "");
}

function namesOf(tokens: readonly string[]): string[] {
  return tokens.filter((token, index) => isName(tokens, index) && isContent(token));
}

/** A header's `=` gives a default, and what stands before it is mostly types and other parameters. */
function assignedBy({ tokens, isHeader }: PlacedStatement): string[] {
  const sign = tokens.findIndex((token) => ASSIGNS.test(token));
  return isHeader || sign === -1 ? [] : namesOf(tokens.slice(0, sign));
}

function isContent(token: string): boolean {
  return !LAYOUT.test(token);
}

function isRoute(token: string): boolean {
  return token.startsWith('"/');
}

function definedBy({ tokens, opens }: Statement): string | undefined {
  const [first = ""] = tokens;
  const isDefinition = opens
    ? !CONTROLS.test(first)
    : /^(?:async )?(?:def|class|module)\b/.test(tokens.slice(0, 2).join(" "));
  const route = tokens.findIndex(isRoute);
  if (route >= 0 && (isDefinition || tokens.includes("do")))
    return tokens
      .slice(0, route + 1)
      .filter(isContent)
      .slice(-2)
      .join("");
  if (!isDefinition) return undefined;
  const isOwnWord = (token: string) => NAME.test(token) && !DEFINES.test(token) && !MODIFIERS.test(token);
  const named = tokens.find((token, index) => isOwnWord(token) && /^[(=:]$/.test(tokens[index + 1] ?? ""));
  return named ?? tokens.find(isOwnWord);
}

/** As in `build:` with nothing after it, or `deploy() {`. */
function keyOf({ tokens }: Statement): string | undefined {
  return /^(?:function)?([\w.-]+)(?::|\(\)\{?)$/.exec(tokens.join(""))?.[1];
}
