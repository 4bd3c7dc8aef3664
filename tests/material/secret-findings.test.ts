import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { contentOf } from "../../src/material/content.js";
import { secretFindings } from "../../src/material/secrets/findings.js";

const STRONG = "Kv4-made-8Tm2";
const TOKEN = `gh${"p"}_${"aB3dE6gH9".repeat(4)}`;
const DOCUMENTED_KEY = ["AKIA", "IOSFODNN7", "EXAMPLE"].join("");
const JWT = ["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiJhbm4ifQ", "aB3dE6gH9aB3dE6gH9"].join(".");
const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();

const findingsIn = (file, text) =>
  secretFindings(file, text, contentOf({ text, encoding: "utf-8" }), { has: () => true });

test.each([
  ["high", "a token in a test", "tests/api.test.js", `connect("${TOKEN}")`],
  ["high", "a token in a comment of a document", "README.md", `<!-- ${TOKEN} -->`],
  ["high", "a private key among test data", "testdata/id", KEY],
  ["high", "a strong literal in code", "src/db.py", `PASSWORD = "${STRONG}"`],
  ["high", "a strong literal after a string", "src/db.py", `x = """a"""\nconnect("db", password="${STRONG}")`],
  ["high", "a strong literal in a connection string", "src/Db.cs", `Open("Server=db;Password=${STRONG};");`],
  ["high", "a strong literal in a URL", "compose.yaml", `url: postgres://app:${STRONG}@db/shop`],
  ["high", "a strong literal on a command line", "deploy.sh", `mysql -p${STRONG} shop`],
  ["high", "a strong literal beside a weak one", ".env", `A_PASSWORD=hunter B_PASSWORD=${STRONG}`],
  ["high", "a strong literal under a name that only holds 'test'", "latest/contest.js", `password = "${STRONG}"`],
  ["high", "a signed web token in code", "src/api.js", `send("${JWT}")`],
  ["high", "a manual's key in code", "src/s3.js", `use("${DOCUMENTED_KEY}")`],
  ["low", "a manual's key in a document", "docs/s3.rst", DOCUMENTED_KEY],
  ["low", "a signed web token in a test", "test_api.py", `send("${JWT}")`],
  ["low", "a strong literal in a test", "pkg/db_test.go", `password := "${STRONG}"`],
  ["low", "a strong literal in an example", ".env.example", `DB_PASSWORD=${STRONG}`],
  ["low", "a strong literal in a comment", "src/db.js", ` * connect({ password: "${STRONG}" })`],
  ["low", "a strong literal in a docstring", "db.py", `def f():\n  """Use\n  x://a:${STRONG}@db\n  """`],
  ["low", "a variable", "src/db.js", `connect("db", { password: hashedValue2 })`],
  ["low", "a default", "compose.yaml", "POSTGRES_PASSWORD: postgres"],
  ["low", "a hint", "settings.py", 'SECRET_KEY = "change-me-before-2030"'],
  ["low", "a setting's name", "src/keys.js", 'password: "form.login.pw-label"'],
])("%s: %s", (severity, _, file, text) => {
  expect(findingsIn(file, text).map((finding) => finding.severity)).toEqual([severity]);
});

test("each line has its own grade, and a low one says why", () => {
  expect(findingsIn("db.py", `# password="${STRONG}"\n\npassword="${STRONG}"\n`)).toMatchObject([
    { line: 1, severity: "low", finding: expect.stringContaining("it is in a comment") },
    { line: 3, severity: "high", text: 'password="[REDACTED:password]"' },
  ]);
});
