import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { secretsOf } from "../../src/material/credentials.js";
import { listTree } from "../../src/material/tree.js";
import { FAKE_TOKEN, folderWith } from "./tree.js";

const KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n";

const CREDENTIALS = {
  ".env": "A=1\n",
  "api/.env.production": "",
  "prod.env": "",
  ".npmrc": "//registry.example/:_authToken=0b5c9a4e-77aa-4c5e\n",
  "large.pem": `${"#\n".repeat(2 ** 20)}${KEY}`,
  ".netrc": "",
  "deploy/id_ed25519": KEY,
  "tls/server.pem": KEY,
  "store.p12": "",
  "config/secrets.yml": "password: hunter2secret\n",
};

const HARMLESS = {
  ".env.example": "A=\n",
  "web/.npmrc": "save-exact=true\n",
  "deploy/id_ed25519.pub": "ssh-ed25519 AAAA\n",
  "tls/ca.pem": "-----BEGIN CERTIFICATE-----\n",
  "node_modules/a/test.key": KEY,
  "src/env.js": `const token = "${FAKE_TOKEN}";\n`,
};

test("credentials and histories are found, and files that only look so are not", async () => {
  const histories = {
    ".git/objects/a": "",
    "lib/.hg/store": "",
    "old/HEAD": "",
    "old/objects/a": "",
    "old/refs/a": "",
  };
  const folder = folderWith({ ...CREDENTIALS, ...HARMLESS, ...histories, "settings/live": "A=1\n" });
  symlinkSync("../settings/live", join(folder, "web/.env"));
  const whole = await listTree({ path: folder, name: "." });
  const { roots, entries } = secretsOf(whole);
  expect(roots.sort()).toEqual([...Object.keys(CREDENTIALS), ".git", "lib/.hg", "old", "settings/live"].sort());
  const rest = whole.entries.filter((entry) => entry.kind === "file" && !entries.has(entry));
  expect(rest.map(({ path }) => path).sort()).toEqual(Object.keys(HARMLESS).sort());
});
