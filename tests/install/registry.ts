// A registry for npm and pip on loopback, which wants a login.
import { execFileSync } from "node:child_process";
import { folderWith } from "../material/tree.js";
import { listen } from "../setup/fakes.js";

export const TOKEN = "madeUp7Token9Value";

function tarball(manifest: object, code: string): Buffer {
  const cwd = folderWith({ "package/package.json": JSON.stringify(manifest), "package/index.js": code });
  return execFileSync("tar", ["cz", "package"], { cwd });
}

function wheel(name: string, version: string, code: string): Buffer {
  const about = `${name}-${version}.dist-info`;
  const cwd = folderWith({
    [`${name}.py`]: code,
    [`${about}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${about}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${about}/RECORD`]: "",
  });
  return execFileSync("sh", ["-c", `python3 -m zipfile -c a.whl ${name}.py ${about} && cat a.whl`], { cwd });
}

/** npm's `six` runs `script` when it is installed. pip's `seven` has two versions, whose value is their number. */
export async function registry(script = "true") {
  const heard: string[] = [];
  const files: Record<string, string | Buffer> = {};
  const logins = [`Bearer ${TOKEN}`, `Basic ${btoa(`me:${TOKEN}`)}`];
  const url = await listen(({ url: path = "", headers }, response) => {
    heard.push(path);
    const status = !logins.includes(headers.authorization) ? 401 : path in files ? 200 : 404;
    response.writeHead(status, { "content-type": "text/html" }).end(files[path]);
  });
  const six = { name: "six", version: "1.0.0", scripts: { postinstall: script } };
  const versions = { "1.0.0": { ...six, dist: { tarball: `${url}/six/-/six-1.0.0.tgz` } } };
  files["/six"] = JSON.stringify({ name: "six", "dist-tags": { latest: "1.0.0" }, versions });
  files["/six/-/six-1.0.0.tgz"] = tarball(six, "module.exports = 6;");
  files["/simple/seven/"] = "";
  for (const version of ["7", "8"]) {
    const name = `seven-${version}-py3-none-any.whl`;
    files["/simple/seven/"] += `<a href="/${name}">${name}</a>`;
    files[`/${name}`] = wheel("seven", version, `VALUE = ${version}\n`);
  }
  const { host } = new URL(url);
  const env = {
    HOME: folderWith({ ".npmrc": `registry=${url}\n//${host}/:_authToken=${TOKEN}\n` }),
    PIP_CONFIG_FILE: "/dev/null",
    PIP_INDEX_URL: `http://me:${TOKEN}@${host}/simple`,
  };
  return { url, host, heard, env };
}
