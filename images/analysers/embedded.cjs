// The programs inside a page or a template. Each keeps its line numbers, and all around it becomes blank.
const PAGE = /\.(html?|vue|svelte|jinja2?|j2|njk|twig|liquid|hbs|handlebars|mustache|ejs|erb|tmpl|gohtml)$/i;
const COMPONENT = /\.(vue|svelte)$/i;
const SCRIPT = /<!--[\s\S]*?(?:-->|$)|(<script\b(?:"[^"]*"|'[^']*'|[^>"'])*>)([\s\S]*?)(?:<\/script\b|$)/dgi;
const DATA_SCRIPT = /\btype\s*=\s*(?!["']?(module|\w+\/(x-)?(java|ecma|type)script|text\/babel|["']{2}))/i;
const TAG = /<%(?![%#])[=_-]*([\s\S]*?)[_-]?%>/dg;
const TAG_LANGUAGES = { erb: "ruby", ejs: "javascript" };

const blank = (text) => text.replace(/[^\n]/g, " ");

/** Each is `{ language, text }`. */
function programsIn({ name, text }) {
  if (!PAGE.test(name)) return [];
  const scripts = [...text.matchAll(SCRIPT)].filter(([, tag, body]) => body?.trim() && !DATA_SCRIPT.test(tag));
  const isTyped = scripts.some(([, tag]) => /\blang\s*=\s*["']?ts/.test(tag));
  const script = only(
    text,
    scripts.map(({ indices }) => indices[2]),
  );
  const tags = [...text.matchAll(TAG)].map(({ indices }) => indices[1]);
  const programs = [
    {
      language: isTyped ? "typescript" : "javascript",
      text: COMPONENT.test(name) ? script : withoutPlaceholders(script),
    },
    { language: TAG_LANGUAGES[name.split(".").at(-1).toLowerCase()], text: only(text, tags) },
  ];
  return programs.filter(({ language, text }) => language && text.trim());
}

/** A semicolon ends each part, since two may share a line. */
function only(text, parts) {
  let kept = "";
  let from = 0;
  for (const [start, end] of parts) {
    kept += `${blank(text.slice(from, start))}${text.slice(start, end)};`;
    from = end;
  }
  return kept;
}

/** What a template fills in is not JavaScript yet. A value becomes a name, and a directive nothing. */
function withoutPlaceholders(script) {
  return script
    .replace(/\{\{\s*[#/^][^{}]*\}\}|\{\{\s*(else|end)\s*\}\}|\{#[^{}]*#\}|<%(?![=-])[^%]*%>/g, blank)
    .replace(/\{%-?\s*(end|if|el|for|block|set|with|load|autoescape|raw|verbatim)[^%]*%\}/g, blank)
    .replace(/\{\{\{[^{}]*\}\}\}|\{\{[^{}]*\}\}|\{%[^%]*%\}|<%[^%]*%>/g, (value) => `_${value.replace(/[^\n]/g, "")}`);
}

module.exports = { programsIn };
