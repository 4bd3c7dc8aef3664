import type { Candidate } from "./rule.js";
import { isKeyword, isPathOrUrl, isUnlikeWords } from "./values.js";

const WORDS = [
  "pass(?:wor[dt]|wd|phrase|code)?|pwd?|psk|masterauth",
  "kennwort|wachtwoord|l[oö]senord|has[lł]o|contrase[nñ]a|senha|mot[_ -]?de[_ -]?passe|пароль|密[码碼]|パスワード|비밀번호",
  "secret(?:_key_base)?|token|cred(?:ential)?s?",
  "(?:api|access|secret|private|account|signing|encryption|master|license|app|subscription|shared|jwt|hmac|auth)[_ -]?key",
];
const SUFFIX =
  "[_-]?(?:\\d\\d?|confirm(?:ation)?|prod(?:uction)?|staging|dev|new|old|value|plain(?:text)?|r[ow]|readonly)";

/** The end of a name that a secret is given to, such as DB_PASSWORD or apiKey2. It is matched in any case. */
export const SECRET_NAME: RegExp = new RegExp(`(?<word>(?:${WORDS.join("|")})(?:${SUFFIX})?)`);

const NOT_A_SECRET = /^OLDPWD$|^-*PASS$|NOPASSWD|(?:by|com|sur|tres|over|under|encom)pass$|^sacred$/;
/** Parsers and language models have tokens too, and tests have passes. */
const VAGUE = /(?:token|pass|pw|cred(?:ential)?s?)(?:[_-]?(?:\d+|value|new|old))?$/i;
const NOT_VAGUE = /(?:access|auth|api|refresh|bot|db|smtp|store|key|require|root|admin|bind)[_.-]?(?:token|pass|pw)$/i;
/** Such as ORA-28007, AADSTS7000222, 0x8007052e, 28P01, x509 and KRB5KDC_ERR_PREAUTH_FAILED. */
const ERROR_CODE =
  /^(?:[A-Z][A-Z0-9]{0,9}[-_]?\d{3,8}[A-Z]?|[A-Z]{2,8}-\d\d|0x[\dA-Fa-f]{4,8}|\d\d[A-Z\d]\d\d|[a-z]{1,8}\d{1,3}|[A-Z][A-Z\d]+(?:_[A-Z\d]+)+|\w+(?:Error|Exception))$/;
const LOOKING_UP =
  /\b(?:get|read|fetch|retriev|sync|load|find|found|look|mount|creat|updat|delet|rotat|access|decrypt|resolv|reconcil|missing|exist|denied|forbidden)|NotFound|namespace/i;
const LABEL = /(?:^|-)(?:tls|certs?|creds|credentials|db|registry|config)(?:-|$)/;

/** Whether this value, given to this name, may be a secret, however the two are joined. */
export function couldBeSecret(candidate: Candidate): boolean {
  const { name, value, before } = candidate;
  if (value.length < 3 || isKeyword(value) || isPathOrUrl(value) || /^-----|^\d{4}-\d\d-\d\dT/.test(value))
    return false;
  if (NOT_A_SECRET.test(name) || (name === "PWD" && value.startsWith("/"))) return false;
  if (/\[REDACTED:$|\barn:\S*$/.test(before)) return false;
  if (letters(name).endsWith(letters(value)) && /^[A-Za-z_-]+:?$/.test(value)) return false;
  if (isErrorCode(candidate) || namesSecret(candidate)) return false;
  const isVague = VAGUE.test(name) && !NOT_VAGUE.test(name) && !/^[A-Z_]+_[A-Z]+$/.test(name);
  if (!isVague) return !/token$/i.test(name) || !/^\d{1,9}$/.test(value);
  if (/(?:pass|pw)$/i.test(name)) return isUnlikeWords(value);
  return /^\S{8,}$/.test(value) && /[A-Za-z]/.test(value) && /\d|^[A-Za-z]{24}/.test(value);
}

/** In "failed to rotate password: ORA-28007", the colon leads to a cause and not to a value. */
function isErrorCode({ joint, quote, value, before }: Candidate): boolean {
  if (quote || !/^["']?: $/.test(joint) || !ERROR_CODE.test(value.replace(/[:.)]+$/, ""))) return false;
  if (/:$|^[A-Z]{2,5}-\d{4,5}$/.test(value)) return true;
  const failedToAct = /\b(?:to|not|cannot|can't|(?:error|failed|while) \w+ing) (?!.*\b(?:with|using) )/i.test(before);
  return failedToAct && !/^[a-z]/.test(value);
}

/** A store keeps a secret under a path or a label, such as prod/billing/db, and a failed look-up gives that. */
function namesSecret({ name, value, before, after }: Candidate): boolean {
  const parts = value.replace(/^\/|[:.)\]}]+$/g, "").split(/[/_.:#!-]/);
  const isWord = (part: string) =>
    /^(?:[a-z\d]{0,12}|[a-z]{0,16}(?:[A-Z][a-z]{1,16}){1,4}\d{0,4}|[a-z]{13,32}|[A-Z]{2,12})$/.test(part);
  if (parts.length < 2 || !parts.every(isWord) || !/[a-z]{3}/i.test(value)) return false;
  if (/(?:existing|pull|tls)[_-]?secret$/i.test(name)) return true;
  const isLookUp = LOOKING_UP.test(before) || LOOKING_UP.test(after);
  const isBare = /^-*(?:secret|cred(?:ential)?s?)$/i.test(name);
  return value.includes("/") ? isBare || isLookUp : isBare && (isLookUp || LABEL.test(value));
}

function letters(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, "");
}
