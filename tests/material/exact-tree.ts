import { createHash } from "node:crypto";
import {
  chmodSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { FAKE_TOKEN, folderWith } from "./tree.js";

const latin1 = (text: string) => Buffer.from(text, "latin1");

/** A folder with all that a careless copy changes. */
export function awkwardFolder(): string {
  const root = folderWith({
    ".git/HEAD": "ref: refs/heads/main\n",
    ".gitignore": "node_modules\n",
    ".portholeignore": "*\n",
    "node_modules/tape/bin/tape": "#!/bin/sh\necho tape\n",
    "bom.txt": "\uFEFFone\r\ntwo",
    "latin.txt": latin1("caf\xe9\n"),
    "secret.env": `TOKEN=${FAKE_TOKEN}\n`,
    "..data/-rf": "",
    "Case/a b\n\t'\"\\é": "upper",
    "case/\uFFFD": "lower",
    "locked/read-only": "fixed",
    "large.bin": Buffer.alloc(600_000, Buffer.from([0, 255, 10, 128, 13, 7, 1])),
  });
  mkdirSync(`${root}/empty/inside`, { recursive: true });
  mkdirSync(`${root}/node_modules/.bin`);
  mkdirSync(latin1(`${root}/caf\xe9`));
  writeFileSync(latin1(`${root}/caf\xe9/\xff\xfe`), "not UTF-8");
  const links = { "node_modules/.bin/tape": "../tape/bin/tape", outside: "/etc", broken: "no\xe9", loop: "loop" };
  for (const [path, target] of Object.entries(links)) symlinkSync(latin1(target), `${root}/${path}`);
  const modes = { "node_modules/tape/bin/tape": 0o751, "secret.env": 0o600, "locked/read-only": 0o444, empty: 0o777 };
  for (const [path, mode] of Object.entries(modes)) chmodSync(`${root}/${path}`, mode);
  for (const path of ["bom.txt", "locked", "loop"]) lutimesSync(`${root}/${path}`, 1, 1_000_000_000.123);
  return root;
}

/** All that there is to a folder, read with none of porthole's code. Names are bytes as Latin-1. */
export function describeFolder(root: string, prefix = ""): string[] {
  return readdirSync(latin1(`${root}/${prefix}`), "latin1")
    .sort()
    .flatMap((name) => {
      const path = latin1(`${root}/${prefix}${name}`);
      const stats = lstatSync(path, { bigint: true });
      const line = `${prefix}${name} ${stats.mode.toString(8)} ${stats.mtimeNs / 1_000_000_000n}`;
      if (stats.isDirectory()) return [line, ...describeFolder(root, `${prefix}${name}/`)];
      if (stats.isSymbolicLink()) return `${line} ${readlinkSync(path, "latin1")}`;
      return `${line} ${createHash("sha256").update(readFileSync(path)).digest("hex")}`;
    });
}
