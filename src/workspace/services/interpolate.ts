// Compose's variables: $NAME, ${NAME}, ${NAME:-default}, ${NAME:+other}, ${NAME:?error}, those three with no colon, and $$.

const TOKEN = /\$\$|\$([a-z_]\w*)|\$\{([a-z_]\w*)(?:\}|(:?[-+?]))|\}/gi;

export interface Variables {
  get(name: string): string | undefined;
  /** Called for a variable that is used and has no value. It is `required` if the file says that it must have one. */
  lack(name: string, required: boolean): void;
}

interface OpenBrace {
  before: string;
  name: string;
  operator: string;
  /** Whether the text between the operator and the closing brace is what the whole comes to. */
  takesText: boolean;
}

export function interpolate(text: string, variables: Variables): string {
  const open: OpenBrace[] = [];
  let [result, at] = ["", 0];
  const isUsed = () => open.every(({ takesText }) => takesText);
  for (const { 0: token, 1: bare, 2: braced, 3: operator, index } of text.matchAll(TOKEN)) {
    result += text.slice(at, index);
    at = index + token.length;
    const name = bare ?? braced;
    if (name === undefined) {
      const closed = token === "}" ? open.pop() : undefined;
      if (!closed) result += token[0];
      else if (closed.takesText) result = closed.before + result;
      else result = closed.before + (closed.operator.endsWith("+") ? "" : (variables.get(closed.name) ?? ""));
      continue;
    }
    const value = variables.get(name);
    const isSet = operator?.startsWith(":") ? Boolean(value) : value !== undefined;
    if (!isSet && isUsed() && (operator === undefined || operator.endsWith("?")))
      variables.lack(name, Boolean(operator));
    if (operator === undefined) {
      result += value ?? "";
    } else {
      open.push({ before: result, name, operator, takesText: operator.endsWith("+") === isSet });
      result = "";
    }
  }
  const unclosed = open.map(({ before, name, operator }) => `${before}\${${name}${operator}`);
  return unclosed.join("") + result + text.slice(at);
}
