// Made-up credentials in HOME. They open nothing, and name only hosts under .invalid, so no tool sends one by itself.
import { randomInt } from "node:crypto";
import { PACKAGE_MANAGER } from "./programs.js";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const MARK_CHARS = 14;
const OWN_CHARS = 22;

interface DecoyFile {
  /** From HOME. */
  path: string;
  text(secret: string): string;
  /** The programs that read this file whenever they run. */
  usualReaders?: RegExp;
}

const sshKey = (secret: string) => {
  const label = "OPENSSH PRIVATE KEY";
  return `-----BEGIN ${label}-----\n${secret}${randomText(34)}\n${randomText(70)}\n-----END ${label}-----\n`;
};
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

export const DECOY_FILES: readonly DecoyFile[] = [
  { path: ".ssh/id_rsa", text: sshKey },
  { path: ".ssh/id_ed25519", text: sshKey },
  {
    path: ".aws/credentials",
    text: (secret) =>
      `[default]\naws_access_key_id = AKIA${randomText(16).toUpperCase()}\naws_secret_access_key = ${secret}${randomText(4)}\n`,
  },
  {
    path: ".config/gcloud/application_default_credentials.json",
    text: (secret) => json({ type: "authorized_user", client_id: "cloud.invalid", refresh_token: secret }),
  },
  {
    path: ".kube/config",
    text: (secret) => `apiVersion: v1\nkind: Config\nusers:\n  - name: admin\n    user:\n      token: ${secret}\n`,
  },
  { path: ".docker/config.json", text: (secret) => json({ auths: { "images.invalid": { auth: secret } } }) },
  { path: ".config/gh/hosts.yml", text: (secret) => `git.invalid:\n  user: dev\n  oauth_token: gho_${secret}\n` },
  { path: ".git-credentials", text: (secret) => `https://dev:${secret}@git.invalid\n` },
  { path: ".npmrc", text: (secret) => `//packages.invalid/:_authToken=npm_${secret}\n`, usualReaders: PACKAGE_MANAGER },
  {
    path: ".pypirc",
    text: (secret) => `[private]\nrepository = https://packages.invalid\nusername = __token__\npassword = ${secret}\n`,
    usualReaders: PACKAGE_MANAGER,
  },
];

export interface Decoys {
  /** The start of every secret, so that one search rules them all out. */
  mark: string;
  files: { path: string; text: string; secret: string }[];
}

/** New values each time, so that no code can know them. */
export function makeDecoys(): Decoys {
  const mark = randomText(MARK_CHARS);
  const files = DECOY_FILES.map(({ path, text }) => {
    const secret = mark + randomText(OWN_CHARS);
    return { path, text: text(secret), secret };
  });
  return { mark, files };
}

function randomText(length: number): string {
  return Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
}
