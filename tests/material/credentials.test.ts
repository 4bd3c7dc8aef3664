import { expect, test } from "vitest";
import { withoutCredentials } from "../../src/material/credentials.js";
import { listTree } from "../../src/material/tree.js";
import { FAKE_TOKEN, folderWith } from "./tree.js";

const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n";

const CREDENTIALS = {
  ".env": "A=1\n",
  "api/.env.production": "",
  "prod.env": "",
  ".npmrc": "//registry.example/:_authToken=0b5c9a4e-77aa-4c5e\n",
  ".git/config": `[remote "origin"]\n\turl = https://${FAKE_TOKEN}@git.example/a\n`,
  ".git/modules/a/config": "[http]\n\textraheader = AUTHORIZATION: basic eC1hY2Nlc3MtdG9rZW46Z2hzX2FiY2RlZg==\n",
  ".netrc": "",
  "deploy/id_ed25519": KEY,
  "tls/server.pem": KEY,
  "store.p12": "",
  "config/secrets.yml": "password: hunter2secret\n",
};

const HARMLESS = {
  ".env.example": "A=\n",
  "web/.npmrc": "save-exact=true\n",
  "vendor/.git/config": '[remote "origin"]\n\turl = git@git.example:a\n',
  "deploy/id_ed25519.pub": "ssh-ed25519 AAAA\n",
  "tls/ca.pem": "-----BEGIN CERTIFICATE-----\n",
  "node_modules/a/test.key": KEY,
  "src/env.js": `const token = "${FAKE_TOKEN}";\n`,
};

test("files that hold credentials are left out and listed, and those that only look so stay", async () => {
  const whole = await listTree({ path: folderWith({ ...CREDENTIALS, ...HARMLESS }), name: "." });
  const { entries, left_out } = withoutCredentials(whole, "why");
  expect(left_out.map(({ file }) => file).sort()).toEqual(Object.keys(CREDENTIALS).sort());
  expect(entries.flatMap(({ kind, path }) => (kind === "file" ? path : [])).sort()).toEqual(
    Object.keys(HARMLESS).sort(),
  );
});
