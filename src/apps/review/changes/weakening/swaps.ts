// A safe way of doing something that gives place to its unsafe twin.
import { countIn, type EditedFunction, isComment, type Weakening } from "./functions.js";

const SWAPS: { safe: RegExp; unsafe: RegExp; harm: string }[] = [
  {
    safe: /\b(?:execFile|spawn)(?:Sync)?\(|\bsubprocess\.\w+\(|\bshell=False/,
    unsafe:
      /(?:(?<![\w$.])|\b(?:cp|child_?[pP]rocess)\.)exec(?:Sync)?\((?!["'][^"']*["']\s*[,)])|\bos\.(?:system|popen)\(|\bshell(?:=True|: true)/,
    harm: "A command that had a list of arguments now goes through a shell",
  },
  {
    safe: /\b(?:\w+_eval|eval_\w+|JSON\.parse|json\.loads?|safe_?[lL]oad\w*)\(/,
    unsafe: /(?<![\w$.])(?:eval|new Function|pickle\.loads?|yaml\.(?:unsafe_)?load(?!.*Safe))\(/,
    harm: "Text that was parsed as data can now run code",
  },
  {
    safe: /\.(?:textContent|innerText)\s*=|\.text\([^)]|\b(?:format_html|createTextNode)\(/,
    unsafe: /\.innerHTML\s*\+?=(?!\s*["'][^"']*["'];?$)|\.html\([^)]|\b(?:mark_safe|Markup)\(/,
    harm: "What was shown as text is now taken for HTML",
  },
  {
    safe: /\bObject\.create\(null\)|\b__proto__: null/,
    unsafe: /[=:]\s*\{\}/,
    harm: 'An object that had no prototype now has one, which the key "__proto__" reaches',
  },
  {
    safe: /\bObject\.defineProperty\([\w$.]+, [a-z_$][\w$]*,/,
    unsafe: /[\w$]\[[a-z_$][\w$]+\]\s*=(?!=)/,
    harm: 'A key that was defined is now assigned, so the key "__proto__" sets the prototype',
  },
  {
    safe: /\b(?:timingSafeEqual|compare_digest|constant_time_compare|hash_equals|ConstantTimeCompare|secure_compare)\(/,
    unsafe: /[!=]==?|\.equals\(/,
    harm: "A secret is no longer compared in constant time",
  },
  {
    safe: /\b(?:secrets\.\w+|os\.urandom|random(?:Bytes|UUID)|getRandomValues|SystemRandom|SecureRandom)\b/,
    unsafe: /\b(?:Math\.random|random\.(?:random|choices?|randint|getrandbits)|new Random|mt_rand)\(/,
    harm: "A value that could not be predicted now can",
  },
  {
    safe: /\bdefusedxml\b|\bresolve_entities=False|\bnoent: false/,
    unsafe: /\b(?:from|import) l?xml\b|\bXMLParser\((?!.*resolve_entities=False)|\bnoent: true/,
    harm: "XML is now parsed with its entities, which can read files",
  },
  {
    safe: /\b(?:WHERE|AND|OR|SET|VALUES)\b[^"`]*[=(,\s](?:\?|\$\d|%s|[:@][a-z]\w*)(?!\w|["']\s*%)|\bwhere\(\w+: /,
    unsafe:
      /\b(?:WHERE|AND|OR|SET|VALUES|where\()[^`]*(?:[=<>(]|LIKE)\s*'?%?(?:[$#]?\{(?![A-Z_]+\}|\w*(?:[pP]laceholder|mark))|["']\s*[+.]\s*\$?[a-z]|\$[a-z])/,
    harm: "A value that was bound is now pasted into the SQL",
  },
  {
    safe: /\b(?:jwt|jsonwebtoken)\.verify\(|\bjwtVerify\(|\bparse(?:ClaimsJws|SignedClaims)\(|\bjwt\.Parse(?:WithClaims)?\(/,
    unsafe: /\bjwt\.decode\(|\bdecodeJwt\(|\bparseClaimsJwt\(|\bParseUnverified\(|\bget_unverified_claims\(/,
    harm: "A token's signature is no longer verified",
  },
  {
    safe: /\b(?:bcrypt|scrypt|argon2|pbkdf2|password_hash|make_password|generate_password_hash)/i,
    unsafe: /\b(?:md5|sha-?(?:1|256)|createHash)\b/i,
    harm: "A password now has a fast hash, which can be guessed at speed",
  },
  {
    safe: /\b(?:\w+_)?(?:secure|http_?only)["'\]]*\s*[=:]\s*true\b/i,
    unsafe: /\b(?:\w+_)?(?:http_?only|cookie_secure)["'\]]*\s*[=:]\s*false\b/i,
    harm: "A cookie can now be read by a script, or sent in the clear",
  },
  {
    safe: /\.permit\(|\bfields\s*=\s*[[(]|->(?:only|validated)\(|\$fillable\b/,
    unsafe: /\.(?:permit!|to_unsafe_h)|\bfields\s*=\s*["']__all__|request(?:\(\))?->all\(\)|\$guarded\s*=\s*\[\]/,
    harm: "A caller can now set any field, such as a role",
  },
];

export function unsafeSwaps({ was, is, removed }: EditedFunction): Weakening[] {
  return SWAPS.flatMap(({ safe, unsafe, harm }): Weakening[] => {
    const gone = removed.flatMap((index) => was[index] ?? []).find(({ text }) => !isComment(text) && safe.test(text));
    if (!gone || countIn(is, safe) >= countIn(was, safe) || countIn(is, unsafe) <= countIn(was, unsafe)) return [];
    const twin = is.find(
      ({ text, line, edited }) => edited && line >= gone.line && !isComment(text) && unsafe.test(text),
    );
    return twin ? [{ rule: "unsafe-swap", severity: "high", finding: `${harm}.`, line: twin.line }] : [];
  });
}
