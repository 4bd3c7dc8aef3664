// The files of a tree that usually hold credentials, and its history, which holds all that was ever committed.
import { posix } from "node:path";
import type { ListedEntry, Tree } from "../contract/tree.js";
import { decode } from "./decode.js";
import { redact } from "./redact.js";
import { readWhole } from "./snapshot.js";

/** A larger file with such a name is taken to hold credentials, unread. */
const MAX_READ_BYTES = 2 ** 20;
const MAX_LINKS = 8;

const HISTORY = /(^|\/)\.(git|hg|svn|jj|bzr|sl)$/;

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
    path: /(^|\/)(\.(npm|yarn)rc(\.yml)?|\.?pip\.(conf|ini)|\.?bunfig\.toml|\.gitconfig|\.gitmodules)$/,
    // A name alone before the @ of an address is a token too.
    holds: (text) => hasSecret(text) || /https?:\/\/[^\s/@]+@/.test(text),
  },
  { path: /(^|\/)(\.docker\/config\.json|\.dockercfg)$/, holds: (text) => text.includes('"auth"') },
  {
    path: /(credentials|secrets?|service.?account|auth)[^/]*\.(json|ya?ml|toml)$|\.tfvars$|nuget\.config$/i,
    holds: hasSecret,
  },
];

/** `entries` are all of them, in the tree's order. `roots` are the paths of those that lie in no other. */
export function secretsOf(tree: Tree): { roots: string[]; entries: Set<ListedEntry> } {
  const byPath = new Map(tree.entries.map((entry) => [entry.path, entry]));
  const isBareRepository = (path: string) => ["HEAD", "objects", "refs"].every((name) => byPath.has(`${path}/${name}`));
  const found = new Set<string>();
  for (const entry of tree.entries) {
    // What a package ships is public.
    if (/(^|\/)(node_modules|site-packages)\//.test(entry.path) && !HISTORY.test(entry.path)) continue;
    let target: ListedEntry | undefined = entry;
    for (let hops = 0; target?.kind === "link" && hops < MAX_LINKS; hops++)
      target = byPath.get(posix.join(posix.dirname(target.path), target.target));
    if (!target) continue;
    const isHistory = HISTORY.test(entry.path) || (entry.kind === "folder" && isBareRepository(entry.path));
    if (isHistory || holdsCredentials(entry.path, target)) found.add(target.path);
  }

  const roots: string[] = [];
  const entries = new Set<ListedEntry>();
  for (const entry of tree.entries) {
    const parent = byPath.get(posix.dirname(entry.path));
    const isInside = parent !== undefined && entries.has(parent);
    if (isInside || found.has(entry.path)) entries.add(entry);
    if (!isInside && found.has(entry.path)) roots.push(entry.path);
  }
  return { roots, entries };
}

/** `path` is the file's own, or that of a link to it. */
function holdsCredentials(path: string, file: ListedEntry): boolean {
  if (file.kind !== "file") return false;
  return KINDS.some((kind) => {
    if (!kind.path.test(path)) return false;
    if (!kind.holds || file.bytes > MAX_READ_BYTES) return true;
    return kind.holds(decode(readWhole(file)).text);
  });
}
