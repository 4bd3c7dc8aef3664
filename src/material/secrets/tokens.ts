import { isPlaceholder, type Span } from "./span.js";

/** A token may follow a colour code or an escape, but not part of a word. */
const BOUNDARY = String.raw`(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]{0,12}m)`;

/** Looks behind only once a prefix has matched, which lets the engine skip through ordinary text. */
function token(prefix: RegExp, rest: RegExp): RegExp {
  return new RegExp(`((?:${prefix.source})(?<=${BOUNDARY}(?:${prefix.source}))${rest.source})`, "dg");
}

/**
 * The first group is the secret. To stay linear, a repeat is bounded, or ends its pattern,
 * or cannot run over the place where the same pattern would start again.
 * `x{20}x*` stands for `x{20,}`, which overflows V8's stack on a run of some megabytes.
 */
const PATTERNS: readonly (readonly [kind: string, pattern: RegExp])[] = [
  ["aws-key", token(/AKIA|ASIA|ABIA|ACCA/, /[A-Z0-9]{16}(?![A-Za-z0-9])/)],
  ["github-token", token(/gh[pousr]_|github_pat_/, /\w{20}\w*/)],
  ["gitlab-token", token(/gl(?:pat|dt|rt|ptt|cbt|oas|ft|soat|agent)-/, /[\w-]{20}[\w-]*/)],
  ["slack-token", token(/xox[abeprs]-|xapp-/, /\d[A-Za-z0-9-]{8}[A-Za-z0-9-]*/)],
  ["npm-token", token(/npm_/, /[A-Za-z0-9]{36}[A-Za-z0-9]*/)],
  ["pypi-token", token(/pypi-AgE/, /[\w-]{40}[\w-]*/)],
  ["stripe-key", token(/[sr]k_live_|[sr]k_test_|whsec_/, /[A-Za-z0-9]{16}[A-Za-z0-9]*/)],
  ["anthropic-key", token(/sk-ant-/, /[\w-]{20}[\w-]*/)],
  ["openai-key", token(/sk-/, /(?:proj-|svcacct-|admin-|[A-Za-z0-9]{20})[\w-]{12}[\w-]*/)],
  ["google-key", token(/AIza|ya29\.|GOCSPX-/, /[\w-]{24}[\w-]*/)],
  ["huggingface-token", token(/hf_/, /[A-Za-z0-9]{34}[A-Za-z0-9]*/)],
  ["sendgrid-key", token(/SG\./, /[\w-]{22}\.[\w-]{43}[\w-]*/)],
  ["docker-token", token(/dckr_[op]at_/, /[\w-]{24}[\w-]*/)],
  ["digitalocean-token", token(/do[opr]_v1_/, /[a-f0-9]{64}[a-f0-9]*/)],
  ["shopify-token", token(/shp(?:at|ca|pa|ss)_/, /[a-fA-F0-9]{32}[a-fA-F0-9]*/)],
  ["vault-token", token(/hv[sbr]\./, /[\w-]{24}[\w-]*/)],
  ["grafana-token", token(/glsa_|glc_/, /[\w+/=]{32}[\w+/=]*/)],
  ["age-key", token(/AGE-SECRET-KEY-1/, /[A-Z0-9]{50}[A-Z0-9]*/)],
  ["jwt", token(/eyJ/, /(?<![_-]eyJ)[\w-]{8}[\w-]*\.[\w-]{2}[\w-]*\.[\w.-]*[\w-]/)],
  [
    "webhook",
    /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{20}[\w/-]*)/dg,
  ],
  ["url-signature", /[?&](?:sig|X-(?:Amz|Goog)-Signature)=([\w%+/=-]{20}[\w%+/=-]*)/dgi],
  ["url-password", /:\/\/[^\s:/"'<>[]{0,256}:(?!\d{1,5}[?#,;])([^\s/"<>]{1,1024})@(?=[\w[${])/dg],
  ["password", /\bcurl [^\n]{0,200}?(?:-u|--user)[ =]["']?[\w.@-]{1,64}:([^\s"']+)/dg],
  ["registry-auth", /(?:"auth": ?"|\b_auth ?= ?"?)([A-Za-z0-9+/]{12}[A-Za-z0-9+/]*={0,2})/dg],
  [
    "authorization",
    /authorization\\?["']?\]?[ \t]{0,8}(?:=>|[:=,])[ \t]{0,8}\[?\\?["'`]?(?:Bearer|Basic|Token|Bot|ApiKey|Negotiate|NTLM) {1,8}(?![a-z]{1,16} [a-z]|token\b)([\w.~+/=-]{4}[\w.~+/=-]*)/dgi,
  ],
  ["authorization", /authorization\\?["']?: {0,8}\\?["']?(?=[A-Za-z]{0,40}\d)([\w~+/=-]{20}[\w~+/=-]*)/dgi],
  ["authorization", /\b[Bb]earer {1,8}(?=[A-Za-z._-]{0,40}\d|[A-Za-z]{24})([\w.~+/=-]{12}[\w.~+/=-]*)/dg],
  ["authorization", /\bBasic ((?=[A-Za-z]{0,40}[\d=])[A-Za-z0-9+/]{14}[A-Za-z0-9+/]*={0,2})/dg],
  [
    "session-cookie",
    /(?:sessionid|phpsessid|connect\.sid|_session|_gh_sess)=(?=[A-Za-z%_-]{0,40}\d)([\w%.+/=:-]{12}[\w%.+/=:-]*)/dgi,
  ],
];

const COOKIE_HEADER = /cookie\\?["']?[ \t]?[:=][^\n]*/gi;
const SESSION_COOKIE = /(?:sess|sid|auth|token|jwt|remember|login)[\w.-]{0,32}=([\w%.+/=:|~-]{6}[\w%.+/=:|~-]*)/dgi;

/** Secrets that are known by their own shape, or by their place in a URL or a header. */
export function* tokenSpans(text: string): Generator<Span> {
  for (const [kind, pattern] of PATTERNS) yield* matches(text, pattern, kind, 0);
  for (const header of text.matchAll(COOKIE_HEADER)) {
    yield* matches(header[0], SESSION_COOKIE, "session-cookie", header.index);
  }
}

function* matches(text: string, pattern: RegExp, kind: string, offset: number): Generator<Span> {
  for (const match of text.matchAll(pattern)) {
    const [start, end] = match.indices?.[1] ?? [0, 0];
    if (!isPlaceholder(text.slice(start, end))) yield { start: offset + start, end: offset + end, kind };
  }
}
