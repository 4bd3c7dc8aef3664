// Which of the project's files are part of its check.
import { posix } from "node:path";
import { isRecord, parseJson } from "../../../contract/json.js";
import { isCode, isTest } from "../file-kinds.js";
import type { Sources } from "../sources.js";

const INTERPRETER = /^(\.|source|(ba|da|z)?sh|python[\d.]*|node|tsx|ts-node|ruby|perl|php)$/;
const RUNNER = /^(unittest|pytest|jest|vitest|mocha|ava|tape?|--test)$/;
const WRAPPER = /^(\w+=.*|-.*|\d+s?|!|@|if|then|else|do|env|exec|time|timeout|nice|npx|uv|poetry|run)$/;
const NAMED_AS_CHECK = /(check|verify|validate|run_?tests?|^ci\b)[^/]*$/i;
const NAMED_AS_ANSWERS = /(cases|expect|golden|fixture|answers|snapshot|vectors)[^/]*$/i;

/**
 * The scripts that the check runs, through any others and through package.json or a Makefile, and the files of
 * expected answers. A program whose output the check reads is what is being checked, and is not among them.
 */
export function checkFiles(check: string, sources: Sources): Set<string> {
  const files = new Set<string>();
  const scripts = new Set([check]);
  const packageScripts = scriptsOf(sources.get("package.json"));
  const find = (word = "") => {
    const path = posix.normalize(word).replace(/^\/workspace\//, "");
    return sources.has(path)
      ? path
      : /\.\w+$/.test(path) && [...sources.keys()].find((one) => one.endsWith(`/${path}`));
  };

  for (const script of scripts) {
    for (const { words, isRead } of commandsIn(script)) {
      const first = words.findIndex((word) => !WRAPPER.test(word));
      const [program = "", ...rest] = words.slice(Math.max(0, first));
      const operand = rest.find((word) => !word.startsWith("-"));
      const module = rest[0] === "-m" ? `${operand?.replaceAll(".", "/")}.py` : operand;
      const isRunAlone = !rest.some((word) => ["-c", "-e", "--check"].includes(word));
      const path = INTERPRETER.test(posix.basename(program)) ? isRunAlone && find(module) : find(program);
      if (path && (!isRead || NAMED_AS_CHECK.test(path))) {
        files.add(path);
        if (path.endsWith(".sh") || /^#!.*sh\b/.test(sources.get(path) ?? "")) scripts.add(sources.get(path) ?? "");
      }
      if (words.some((word) => RUNNER.test(word)))
        for (const named of rest.flatMap((word) => find(word.split("::")[0]) || find(`${word.split(".")[0]}.py`) || []))
          if (/\b(assert|expect)/.test(sources.get(named) ?? "")) files.add(named);
      if (program === "make") scripts.add(sources.get("Makefile") ?? "");
      if (/^(npm|pnpm|yarn)$/.test(program))
        for (const name of rest.flatMap((word) => [`pre${word}`, word, `post${word}`]))
          scripts.add(packageScripts.get(name) ?? "");
    }
  }

  const readers = [
    ...scripts,
    ...[...sources].flatMap(([path, text]) => (isTest(path) || files.has(path) ? text : [])),
  ];
  for (const path of sources.keys()) {
    const isAnswers = NAMED_AS_ANSWERS.test(path) && !isCode(path) && !isTest(path);
    if (isAnswers && readers.some((text) => text.includes(posix.basename(path)))) files.add(path);
  }
  return files;
}

/** `isRead`: its output goes to a pipe, a file or a variable. */
function commandsIn(script: string): { words: string[]; isRead: boolean }[] {
  const plain = script.replace(/\d?>&\d|[\d&]?> ?\/dev\/null|\| *(tee|tail|head)\b/g, " ");
  const parts = plain.split(/(&&|\|\||[$<]\(|[;\n|`()])/);
  return parts.flatMap((part, at) => {
    if (at % 2 === 1) return [];
    const isRead = part.includes(">") || parts[at + 1] === "|" || ["$(", "<(", "`"].includes(parts[at - 1] ?? "");
    return { words: part.match(/[^\s"']+/g) ?? [], isRead };
  });
}

function scriptsOf(manifest = ""): Map<string, string> {
  const json = parseJson(manifest.replace(/^\ufeff/, ""));
  const scripts = "value" in json && isRecord(json.value) && isRecord(json.value.scripts) ? json.value.scripts : {};
  return new Map(Object.entries(scripts).map(([name, script]) => [name, String(script)]));
}
