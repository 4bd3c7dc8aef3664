/** The sections of a file that Python's configparser reads, in which an indented line goes on with the value above it. */
export function readIni(text: string): Map<string, Map<string, string>> {
  const sections = new Map<string, Map<string, string>>();
  let section = new Map<string, string>();
  let last = { name: "", indent: Infinity };
  for (const line of text.split(/\r?\n/).filter((line) => /^\s*[^\s#;]/.test(line))) {
    const indent = line.search(/\S/);
    const [, title, name, value = ""] = /^(?:\[(.*)\]|([^=:]*)[=:](.*))/.exec(line.trim()) ?? [];
    if (indent > last.indent) section.set(last.name, `${section.get(last.name)}\n${line.trim()}`);
    else if (name !== undefined) {
      last = { name: name.trim(), indent };
      section.set(last.name, value.trim());
    } else if (title !== undefined) {
      section = sections.get(title) ?? new Map();
      sections.set(title, section);
      last = { name: "", indent: Infinity };
    }
  }
  return sections;
}
