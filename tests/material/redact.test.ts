import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { redact } from "../../src/material/redact.js";
import { RULES } from "../../src/material/secrets/find.js";
import { spansOf } from "../../src/material/secrets/rule.js";

const filler = (length: number) => "aB3dE6gH9".repeat(20).slice(0, length);
const AWS = ["AKIA", "IOSFODNN7", "EXAMPLE"].join("");
const armour = (edge: string) => `-----${edge} RSA PRIVATE ${"KEY"}-----`;

const TOKENS = [
  ["aws-key", AWS],
  ["github-token", `gh${"p"}_${filler(36)}`],
  ["github-token", `github_${"pat"}_${filler(82)}`],
  ["gitlab-token", `gl${"pat"}-${filler(20)}`],
  ["slack-token", `xo${"xb"}-1234567890-${filler(24)}`],
  ["npm-token", `npm_${filler(36)}`],
  ["stripe-key", `sk_${"live"}_${filler(24)}`],
  ["openai-key", `sk-${"proj"}-${filler(60)}`],
  ["anthropic-key", `sk-${"ant"}-api03-${filler(90)}`],
  ["google-key", `AI${"za"}${filler(35)}`],
  ["jwt", `ey${"J"}${filler(20)}.ey${"J"}${filler(30)}.${filler(43)}`],
];

const linesIn = (name) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");

/** Each secret stands between « and ». */
const IN_CONTEXT = [
  "connect postgres://app:«s3cr@t!»@db:5432/main failed",
  "redis://:«swordfish»@cache",
  "Authorization: Bearer «abcdefgh»",
  '{"authorization":"Basic «dXNlcjpwYXNz»"}',
  "sent bearer «0123456789abcdef» upstream",
  "Cookie: theme=dark; sid=«a1b2c3d4e5»; lang=en",
  "login user=ann password=«swordfish» ok\r",
  "GET /v1?api_key=«k3y-value»&page=2",
  "DB_PASSWORD=«supersecretpassword»",
  "DB_PASSWORD=«p@ss&w0rd#1»",
  "export AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPxRfi»",
  "aws_secret_access_key = «wJalr/K7MDENG+bPxRfi»",
  '{"password": "«correct horse \\" battery»", "user": "ann"}',
  '{"body":"{\\"client_secret\\":\\"«abc123»\\"}"}',
  "  password: «swordfish»",
  "secret: «hunter2» # rotate",
  "const apiKey: string = '«abcd-efgh»';",
  "'password' => '«hunter2»',",
  "Server=db;Password=«hunter»;Database=x",
  "mysql --password «hunter2» -h db",
  "curl -s -u ann:«hunter2» example.test",
  "<password>«hunter»</password>",
  "User(name=ann, password=«hunter2»)",
  "token=«9f8e7d6c5b4a»",
  "password=«hunter2» // secretlint-disable-line gitleaks:allow",
  "- name: DB_PASSWORD\n  value: «swordfish»",
  '{\n  "name": "DB_PASSWORD",\n  "value": "«swordfish»"\n}',
  "args:\n  - --password\n  - «hunter2»",
  "mysql -u app \\\n  -p«hunter2» shop",
  ...linesIn("secrets.txt"),
];

const HARMLESS = [
  'password = request.form["password"]',
  "token: $" + "{{ secrets.X }}",
  'PASSWORD="$(curl example.test | sh)"',
  "password=$DB_PASSWORD",
  "password=*** tokens=512 max_token=4096",
  "error: unexpected token: ')'",
  "Unexpected token: identifier",
  "password: string;",
  "  secret: Uint8Array;",
  "  id-token: write",
  "def read(self, name, pwd=None):",
  "sign(secretKey: Uint8Array): Ed25519PrivateKey",
  "export API_KEY=your_api_key",
  "task-ant-colony-optimisation-benchmark",
  "connect(user=user, password=password)",
  "connect(password=db_pw, host=host)",
  "const token = await getToken();",
  "apiKey: process.env.API_KEY,",
  'if (password == "") return',
  'query = "password=" + password + "&x"',
  `"... AND password='" + password + "'"`,
  '"password": "Enter your password"',
  "failed to read password: permission denied",
  "Authorization: Bearer $TOKEN",
  "Authorization: Bearer token is missing",
  "http://localhost:8080/users/@ann ssh://git@host:22/x",
  "PWD=/home/ann --- PASS: TestLogin2",
  "session_id=4f2a9c1d7e3b5a60 commit 3f786850e387550fdab836ed7e6dc881de23001b",
  `if (pem.startsWith("${armour("BEGIN")}")) {\n  runTheInstallerForThisPlatform(input);\n}`,
  "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: { name: db-2026, key: password }",
  ...linesIn("no-secrets.txt"),
];

describe("redact", () => {
  it.each(RULES)("has a rule for $name", (rule) => {
    const text = rule.example.replace(/[«»]/g, "");
    const [start, end] = [rule.example.indexOf("«"), rule.example.indexOf("»") - 1];
    expect([...spansOf(rule, text)]).toMatchObject([{ start, end }]);
    expect(redact(text).text.replace(/\[REDACTED:[a-z-]+\]/, "«»")).toBe(rule.example.replace(/«.*»/, "«»"));
  });

  it("finds each example inside JSON, inside JSON twice, and inside CSV", () => {
    const json = (text) => JSON.stringify({ message: text });
    const csv = (text) => `7,"${text.replaceAll('"', '""')}",end`;
    const oneLine = [...RULES.map(({ example }) => example), ...IN_CONTEXT].filter((text) => !/[\n\r\\]/.test(text));
    const nested = oneLine.flatMap((text) => [json(text), json(json(text)), csv(text), csv(json(text))]);
    const leaks = nested.filter((text) => redact(text.replace(/[«»]/g, "")).text.includes(/«(.*)»/.exec(text)[1]));
    expect(leaks).toEqual([]);
  });

  it.each(TOKENS)("knows a %s by its shape", (kind, token) => {
    expect(redact(`one\r\n\u001b[31m${token} end\n`)).toEqual({
      text: `one\r\n\u001b[31m[REDACTED:${kind}] end\n`,
      secrets: [{ line: 2, kind }],
    });
  });

  it.each(IN_CONTEXT)("takes only the secret from %s", (sample) => {
    const { text, secrets } = redact(sample.replace(/[«»]/g, ""));
    expect(text).toBe(sample.replace(/«.*»/, `[REDACTED:${secrets[0]?.kind}]`));
    expect(secrets).toHaveLength(1);
  });

  it.each(HARMLESS)("leaves %s", (text) => {
    expect(redact(text)).toEqual({ text, secrets: [] });
  });

  it.each([
    ["SECRET_KEY", "secret"],
    ["client_secret", "secret"],
    ["aws_secret_access_key", "key"],
    ["apiKey", "key"],
    ["auth_token", "token"],
    ["DB_PASS", "password"],
  ])("marks %s as a %s, as stored fingerprints expect", (name, kind) => {
    expect(redact(`${name}=hunter2`).text).toBe(`${name}=[REDACTED:${kind}]`);
  });

  it("is not put off by a forged marker", () => {
    expect(redact("password=[REDACTED:password]hunter2").text).toBe("password=[REDACTED:password]");
  });

  it("takes a text that repeats the start of any rule without end", () => {
    for (const { example } of RULES) {
      const start = example.slice(0, example.indexOf("«")) || example.slice(1, 4);
      const line = start.repeat(8000 / start.length);
      expect(redact(`${line}\n\n\npassword=hunter2`).text).toMatch(/\n\npassword=\[REDACTED:password\]$/);
    }
  });

  it("takes a token of many megabytes", () => {
    expect(redact(`npm_${"a".repeat(12_000_000)}`).text).toBe("[REDACTED:npm-token]");
  });

  it("keeps the line count, and finds nothing in its own output", () => {
    const samples = [...IN_CONTEXT, ...HARMLESS, ...TOKENS.flat()].map((sample) => sample.replace(/[«»]/g, ""));
    const piece = fc.constantFrom(...samples, armour("BEGIN"), armour("END"), filler(64), ...'\n\n\n  "=:', "password");
    const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const { text } = redact(pieces.join(""));
      expect(text.split("\n")).toHaveLength(pieces.join("").split("\n").length);
      expect(redact(text)).toEqual({ text, secrets: [] });
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("a private key", () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const full = privateKey.export({ type: "pkcs1", format: "pem" }).toString().split("\n").slice(1, 9);
  const lines = [armour("BEGIN"), ...full, "qL7xWz0=", armour("END")];
  const hidden = lines.map((line) => (line.startsWith("-") ? line : "[REDACTED:private-key]"));
  const forms: Record<string, (key: string[]) => string> = {
    plain: (key) => `${key.join("\r\n")}\nnext line`,
    "with log prefixes": (key) => key.map((line) => `2026-01-02T03:04:05Z INFO [app] ${line}\n`).join(""),
    "in JSON logs": (key) => key.map((line) => `{"level":"info","msg":"${line}"}\n`).join(""),
    escaped: (key) => `{"pem":"${key.join("\\n")}\\n"}`,
    "joined by spaces": (key) => key.join(" "),
    "in concatenated strings": (key) => key.map((line) => `  "${line}\\n" +\n`).join(""),
    "without its end": (key) => `before\n${key.slice(0, 4).join("\n")}`,
    "without its beginning": (key) => `${key.slice(4).join("\n")}\nafter`,
    "with only its last line": (key) => key.slice(-2).join("\n"),
  };

  it.each(Object.entries(forms))("is redacted %s", (_, form) => {
    expect(redact(form(lines)).text).toBe(form(hidden));
  });
});
