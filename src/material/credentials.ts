// The files of a tree that usually hold credentials.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import type { ListedFile, Tree } from "../contract/tree.js";
import { fsPath } from "../contract/tree-stream.js";
import { decode } from "./decode.js";
import { redact } from "./redact.js";

const MAX_READ_BYTES = 2 ** 20;

interface Kind {
  /** Matches the end of a path. */
  path: RegExp;
  /** Such a file is often harmless and needed, so it goes only if its text passes this test. */
  holds?(text: string): boolean;
}

const hasSecret = (text: string) => redact(text).secrets.length > 0;

const KINDS: readonly Kind[] = [
  { path: /(^|\/)(\.env(rc|\.(?!(.*\.)?(example|sample|template|dist)$)[^/]*)?|[^/]+\.env|\.dev\.vars)$/i },
  { path: /(^|\/)([._]netrc|\.git-credentials|\.pgpass|\.pypirc|\.htpasswd|\.vault-token|master\.key)$/ },
  { path: /(^|\/)(\.aws\/credentials|\.kube\/config|kubeconfig|\.(cargo|gem)\/credentials(\.toml)?)$/ },
  { path: /\.(p12|pfx|jks|keystore|ppk|tfstate(\.backup)?)$/i },
  { path: /(\.(pem|key|p8|asc)|(^|\/)id_[^/.]+|\.ssh\/[^/]+)$/i, holds: (text) => text.includes("PRIVATE KEY") },
  {
    path: /(^|\/)(\.(npm|yarn)rc(\.yml)?|\.?pip\.(conf|ini)|\.?bunfig\.toml|\.gitconfig|\.git\/(.*\/)?config|\.git\/FETCH_HEAD)$/,
    // A name alone before the @ of an address is a token too.
    holds: (text) => hasSecret(text) || /https?:\/\/[^\s/@]+@/.test(text),
  },
  { path: /(^|\/)(\.docker\/config\.json|\.dockercfg)$/, holds: (text) => text.includes('"auth"') },
  {
    path: /(credentials|secrets?|service.?account|auth)[^/]*\.(json|ya?ml|toml)$|\.tfvars$|nuget\.config$/i,
    holds: hasSecret,
  },
];

/** The tree without them. They are listed as left out, for `reason`. */
export function withoutCredentials(tree: Tree, reason: string): Tree {
  const found = new Set(tree.entries.filter((entry) => entry.kind === "file" && holdsCredentials(entry)));
  const left = [...found].map(({ path }) => ({ file: posix.join(tree.name ?? ".", path), reason }));
  return { ...tree, entries: tree.entries.filter((entry) => !found.has(entry)), left_out: [...tree.left_out, ...left] };
}

function holdsCredentials({ path, source, bytes }: ListedFile): boolean {
  // What a package ships is public.
  if (/(^|\/)(node_modules|site-packages)\//.test(path)) return false;
  return KINDS.some((kind) => {
    if (!kind.path.test(path)) return false;
    if (!kind.holds || bytes > MAX_READ_BYTES) return !kind.holds;
    return kind.holds(decode(typeof source === "string" ? readFileSync(fsPath(source)) : source).text);
  });
}
