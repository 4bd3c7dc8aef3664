import { couldBeSecret, SECRET_NAME } from "./names.js";
import { anyCase, type Candidate, pattern, type Rule } from "./rule.js";
import { isExpression, isKeyword, isMixed, isProse, isUnlikeWords, QUOTE } from "./values.js";

const TYPE = /: ?(?:&?str|string)(?= ?=)/;
const OPERATOR = /[ \t]{0,40}(?::=|=>|[:=：](?![=:~])|\\{1,4}u003d)[ \t]{0,40}/;
/** A list of one, or a type that wraps a string. */
const WRAPPER = pattern`(?:\[ ?|(?:Some|Optional|Secret(?:Str)?)[([])(?=${QUOTE})|\[(?!REDACTED|FILTERED)(?=[^\s,[\]]{6,128}\])|Optional\[`;
const VALUE_FIELD = pattern`${QUOTE}?(?:parameter_?|string_?)?value${QUOTE}?${OPERATOR}`;
const NAME_FIELD = pattern`(?:name|key)${QUOTE}?${OPERATOR}${QUOTE}?[\w.:/-]{0,64}?`;
/** One line break, real or escaped, with the indent and the log's prefix that follow it. */
const NEXT_LINE = /(?:\r?\n|(?:\\r)?\\n)(?:[^\n]{0,80}?[ \t])??/;
const SEPARATOR = pattern`[,;]?(?: {0,8}|${NEXT_LINE})`;
const TYPE_FIELD = pattern`${QUOTE}?type${QUOTE}?${OPERATOR}${QUOTE}?\w{1,20}${QUOTE}?`;
const XML_TEXT = /(?:<!\[CDATA\[)?(?<secret>[^<\s][^<\n]{0,200}?)(?:\]\]>)?<\\{0,8}\//;
const TYPE_NAME = /^_?[A-Z][A-Za-z0-9]{2,40}(?:Key|Token|Secret|Credentials?)$/;

/** Literal values that are given to a name such as `password`, in logs, configuration and code. */
export const ASSIGNMENTS: readonly Rule[] = [
  {
    name: "name, operator and value",
    pattern: anyCase(pattern`${SECRET_NAME}(?:${QUOTE}?\]|\x60)?${QUOTE}?${TYPE}?${OPERATOR}${WRAPPER}?`),
    accepts: (found) => !isOtherCode(found) && couldBeSecret(found) && (found.quote ? isText(found) : isBare(found)),
    example: String.raw`{"body":"{\"client_secret\":\"«abc123»\"}"}`,
  },
  {
    name: "URL-encoded name and value",
    pattern: anyCase(
      pattern`%3[AD](?<=${SECRET_NAME}(?:%22)?%3[AD])(?:%20|\+)?(?:%22)?(?<secret>(?:[\w.~!*+-]|%(?!2[26]|3B)){3,512})`,
    ),
    accepts: couldBeSecret,
    example: "next=%2Flogin%3Fpassword%3D«hunter2»%26user%3Dann",
  },
  {
    name: "name field, then value field",
    pattern: anyCase(
      pattern`${NAME_FIELD}${SECRET_NAME}${QUOTE}?${SEPARATOR}(?:${TYPE_FIELD}${SEPARATOR})?${VALUE_FIELD}(?:\{ ?${VALUE_FIELD})?`,
    ),
    accepts: isValue,
    example: '{"name": "DB_PASSWORD", "value": "«hunter2»"}',
  },
  {
    name: "value field, then name field",
    pattern: anyCase(
      pattern`value${QUOTE}?${OPERATOR}${QUOTE}(?<secret>[^"'\\\n]{3,256})${QUOTE},? {0,8}${QUOTE}?${NAME_FIELD}${SECRET_NAME}${QUOTE}(?![, ]{1,8}${VALUE_FIELD})`,
    ),
    accepts: isValue,
    example: '<add value="«hunter2»" key="SmtpPassword"/>',
  },
  {
    name: "XML element",
    pattern: anyCase(pattern`<[\w:.-]{0,64}?${SECRET_NAME}(?: [^<>\n]{0,256})?>${XML_TEXT}`),
    accepts: isValue,
    example: "<db.password>«hunter»</db.password>",
  },
  {
    name: "XML element, escaped",
    pattern: anyCase(
      pattern`(?:&gt;|\\u003e)(?<=${SECRET_NAME}(?:&gt;|\\{1,4}u003e))(?<secret>[^\s&\\]{1,200})(?:&lt;|\\{1,4}u003c)`,
    ),
    accepts: isValue,
    example: "&lt;password&gt;«hunter2»&lt;/password&gt;",
  },
  {
    name: "XML element that a name attribute labels",
    pattern: anyCase(
      pattern`<(?:property|entry|param|parameter|setting|item|string) ${NAME_FIELD}${SECRET_NAME}${QUOTE}>${XML_TEXT}`,
    ),
    accepts: (found) => isValue(found) && !/^\p{Lu}?\p{Ll}+:?$| /u.test(found.value),
    example: '<property name="connection.password">«hunter2»</property>',
  },
  {
    name: "XML name element, then value element",
    pattern: anyCase(
      pattern`</(?<=${SECRET_NAME}</)(?:name|key|param-name)>\s{0,80}<(?:value|string|param-value)>${XML_TEXT}`,
    ),
    accepts: isValue,
    example: "<name>db.password</name>\n<value>«hunter2»</value>",
  },
  {
    name: "pair of strings",
    pattern: anyCase(pattern`[([]b?${QUOTE}[\w.-]{0,64}?${SECRET_NAME}${QUOTE}, ?(?=b?${QUOTE})`),
    accepts: (found) =>
      isValue(found) &&
      isUnlikeWords(found.value) &&
      /^[)\]]/.test(found.after) &&
      !/^[a-z_]*password\d$/.test(found.value),
    example: "[('user', 'ann'), ('password', '«hunter2»')]",
  },
  {
    name: "PHP's serialised array",
    pattern: anyCase(pattern`${SECRET_NAME}${QUOTE};s:\d{1,4}:(?=${QUOTE})`),
    accepts: isValue,
    example: 'a:1:{s:8:"password";s:7:"«hunter2»";}',
  },
  {
    name: "setter",
    pattern: anyCase(pattern`\((?=${QUOTE})(?<=${SECRET_NAME}\()`),
    accepts: (found) => isValue(found) && /^(?:.*\.)?(?:(?:set|with).*|password)$/i.test(found.name),
    example: 'source.setPassword("«hunter2»");',
  },
  {
    name: "a mixed word in brackets or other quotes",
    pattern: anyCase(
      pattern`[(<[\x60“](?<=${SECRET_NAME}”? ?[:=]? ?.)(?<secret>[^\s()<>[\]\x60”"']{8,128})[)>\]\x60”]`,
    ),
    accepts: (found) => isValue(found) && isMixed(found.value) && !/^\w+(?:\.\w+)*$/.test(found.value),
    example: "wrong password [«Hunter-22»] for ann",
  },
  {
    name: "user and password as a pair",
    pattern: anyCase(pattern`auth(?: ?= ?)?\(${QUOTE}[\w.@-]{1,64}${QUOTE}, ?(?=${QUOTE})`),
    accepts: ({ value }) => !isProse(value) && !/^pass(?:word)?$/.test(value),
    example: "requests.get(url, auth=('ann', '«hunter2»'))",
  },
  {
    name: "user and password as one value",
    pattern: anyCase(pattern`\bauth${QUOTE}?${OPERATOR}${QUOTE}?[\w.@-]{1,64}:(?<secret>[^\s"'\\,;&]{6,128})`),
    accepts: ({ value }) => isUnlikeWords(value) && !value.startsWith("/") && !isExpression(value),
    example: "connecting with auth=ann:«hunter2» to the proxy",
  },
  {
    name: "name and value with only a space or a verb between them",
    pattern: anyCase(pattern`${SECRET_NAME}(?: (?:is|was|set to|->):?)?[ \t]{1,40}`),
    accepts: (found) => takesNoOperator(found) && couldBeSecret(found) && !isExpression(found.value),
    example: "machine example.test login ann password «hunter2»",
  },
];

function isValue(found: Candidate): boolean {
  return couldBeSecret(found) && isText(found) && (found.quote !== "" || !isExpression(found.value));
}

/** A choice between two strings, or `"password=" + x`, where the quote ends a string and does not start one. */
function isOtherCode({ before, joint, quote }: Candidate): boolean {
  return /\? ?["']$/.test(before) || (quote !== "" && before.endsWith(quote) && !joint.includes(quote));
}

function isText({ value }: Candidate): boolean {
  const namesVariable = /^[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)$/.test(value);
  return !isProse(value) && !namesVariable && !TYPE_NAME.test(value) && !/^[\^~]?\d+\.\d+\.\d+$/.test(value);
}

/** Without quotes, a literal has to be told from a variable, a type and the next word of a sentence. */
function isBare({ name, joint, value, before, after }: Candidate): boolean {
  const word = value.replace(/[.:)\]}]+$/, "");
  if (value.startsWith("{") && before.endsWith(";")) return false;
  if (isKeyword(word) || (joint !== "=" && TYPE_NAME.test(word))) return false;
  // In DB_PASSWORD=!x9 there is no code for the value to be a part of.
  const isSetting = joint === "=" && /^[A-Z_]+$/.test(name) && /^[!@*%]?[\w.]*\d[\w.]*$/.test(value);
  if (!isSetting && (isExpression(word) || isExpression(value) || /^<(?!\/)/.test(after))) return false;
  const isWords = /^[\p{L}_-]+[.:)\]}]*$/u.test(value);
  if (!isWords) return /[\p{L}\d]/u.test(value) && !/^\$|^\d{1,3}\W*$|^[\d.]+:\d/.test(value);
  if (joint === "=") {
    const isArgument = /\):?$/.test(value) || (after.startsWith(",") && /pass|pw|secret|token|key|_/i.test(value));
    return !isArgument && !/^(?:self|this)\./.test(name);
  }
  if (joint === ":") return /^[A-Z]/.test(name) && /\w:\S* $/.test(before);
  const isYaml =
    (/(?:^|"|\\n)[ \t-]*$/.test(before) || /^[A-Z]+_[A-Z_]+$/.test(name)) && /^(?:$| +#|\\*"|\\+n)/.test(after);
  return isYaml && /^["']?: +$/.test(joint) && /^[a-z-]{6,}$/.test(value);
}

/** As in .netrc, a Dockerfile, redis.conf or a sentence. After "secret" or "token" there stands a name, not a value. */
function takesNoOperator({ name, value, quote, before }: Candidate): boolean {
  if (!/pass(?:w|ph)|requirepass|masterauth|^[A-Z]+_[A-Z_]+$|_key$|_authToken$/i.test(name) || isProse(value))
    return false;
  if (/\b(?:ENV|setx|setenv) $|\blogin \S+ $/.test(before) && /^(?:[A-Z_]+|password)$/.test(name)) return true;
  const isRemark = /^[A-Z]{2,8}-?\d{3,}\W*$|^[\d([<$]|[=:/]|^(?:sha|md|argon|pbkdf|scram|utf|v\d)/i.test(value);
  return isUnlikeWords(value) && (quote !== "" || !isRemark) && !name.startsWith("-");
}
