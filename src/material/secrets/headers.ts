import { anyCase, pattern, type Rule } from "./rule.js";
import { QUOTE } from "./values.js";

const SCHEME = /Bearer|Basic|Token|Bot|ApiKey|Negotiate|NTLM/;
const COOKIE_VALUE = /[\w%.+/=:|~-]/;

/** Secrets that are known by their place in an HTTP request. */
export const HEADERS: readonly Rule[] = [
  {
    name: "webhook",
    kind: "webhook",
    pattern:
      /(?:hooks\.slack\.com\/(?:services|workflows|triggers)|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]{20}[\w/-]*)/dg,
    example: `hooks.slack.com/services/«${"T0/B0/".padEnd(30, "aB3")}»`,
  },
  {
    name: "signed URL",
    kind: "url-signature",
    pattern: /[?&](?:sig|X-(?:Amz|Goog)-Signature)=(?<secret>[\w%+/=-]{20}[\w%+/=-]*)/dgi,
    example: `/report.pdf?sig=«${"aB3".repeat(8)}»&se=2026`,
  },
  {
    name: "registry log-in",
    kind: "registry-auth",
    pattern: pattern`(?:["']auth${QUOTE}: ?${QUOTE}|\b_auth ?= ?"?)(?<secret>[A-Za-z0-9+/]{12}[A-Za-z0-9+/]*={0,2})`,
    example: '{"auth": "«YW5uOmh1bnRlcjI=»"}',
  },
  {
    name: "Authorization with a scheme",
    kind: "authorization",
    pattern: anyCase(
      pattern`authorization${QUOTE}?\]?[ \t]{0,8}(?:=>|[:=,])[ \t]{0,8}\[?(?:${QUOTE}|\x60)?${SCHEME} {1,8}(?![a-z]{1,16} [a-z]|token\b)(?<secret>[\w.~+/=-]{4}[\w.~+/=-]*)`,
    ),
    example: "Authorization: Bearer «abcdefgh»",
  },
  {
    name: "Authorization with no scheme",
    kind: "authorization",
    pattern: anyCase(
      pattern`authorization${QUOTE}?: {0,8}${QUOTE}?(?=[a-z]{0,40}\d)(?<secret>[\w~+/=-]{20}[\w~+/=-]*)`,
    ),
    example: `Authorization: «${"aB3".repeat(8)}»`,
  },
  {
    name: "Bearer",
    kind: "authorization",
    pattern: /\b[Bb]earer {1,8}(?=[A-Za-z._-]{0,40}\d|[A-Za-z]{24})(?<secret>[\w.~+/=-]{12}[\w.~+/=-]*)/dg,
    example: "sent bearer «0123456789abcdef» upstream",
  },
  {
    name: "Basic",
    kind: "authorization",
    pattern: /\bBasic (?=[A-Za-z]{0,40}[\d=])(?<secret>[A-Za-z0-9+/]{14}[A-Za-z0-9+/]*={0,2})/dg,
    example: "sent Basic «YW5uOmh1bnRlcjI=» upstream",
  },
  {
    name: "well-known session cookie",
    kind: "session-cookie",
    pattern:
      /(?:sessionid|phpsessid|connect\.sid|_session|_gh_sess)=(?=[A-Za-z%_-]{0,40}\d)(?<secret>[\w%.+/=:-]{12}[\w%.+/=:-]*)/dgi,
    example: "JSESSIONID=«4f2a9c1d7e3b5a60»",
  },
  {
    name: "session cookie in a Cookie header",
    kind: "session-cookie",
    pattern: anyCase(
      pattern`(?:sess|sid|auth|token|jwt|remember|login)[\w.-]{0,32}=(?<=cookie${QUOTE}?[ \t]?[:=][^\n]{0,1024})(?<secret>${COOKIE_VALUE}{6}${COOKIE_VALUE}*)`,
    ),
    example: "Cookie: theme=dark; sid=«a1b2c3d4e5»; lang=en",
  },
];
