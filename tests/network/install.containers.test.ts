// Real npm and pip, and a registry that the test serves on loopback.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { execJob, verify } from "../../src/index.js";
import { project } from "../rig/project.js";
import { listen } from "../setup/fakes.js";

const [engine] = inject("engines");

async function registry(files: Record<string, string | Buffer> = {}) {
  const heard: string[] = [];
  const url = await listen(({ url: path = "" }, response) => {
    heard.push(path);
    response.writeHead(path in files ? 200 : 404, { "content-type": "text/html" }).end(files[path]);
  });
  return { url, heard, host: new URL(url).host };
}

/** Exits 0 if the proxy brought an answer from the address. */
const fetch = (url: string) =>
  `node -e 'const p = new URL(process.env.HTTP_PROXY); http.get({ host: p.hostname, port: p.port, path: "${url}" }, (r) => process.exit(r.statusCode === 403 ? 1 : 0))'`;

test("npm installs while --prepare runs, the tests pass sealed, and only the same project is spared the download", async () => {
  const user = project(
    { "package/package.json": '{"name":"six","version":"1.0.0"}', "package/index.js": "module.exports = 6;" },
    engine,
  );
  const tarball = execFileSync("tar", ["cz", "package"], { cwd: user.dir });
  const [allowed, other] = [await registry({ "/six.tgz": tarball }), await registry()];
  const root = { name: "app", dependencies: { six: "1.0.0" } };
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const packages = {
    "": root,
    "node_modules/six": { version: "1.0.0", resolved: `${allowed.url}/six.tgz`, integrity },
  };
  user.write({
    "app/package.json": JSON.stringify(root),
    "app/package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages }),
    "app/.npmrc": `registry=${allowed.url}\naudit=false\nupdate-notifier=false\n`,
    "app/.env": "DB=secret\n",
    "app/test.js": `const s = require("http").createServer((_, r) => r.end()).listen(0, () => fetch("http://localhost:" + s.address().port).then(() => { console.log(require("six") * 7); process.exit(); }));`,
  });
  const prepare = `npm ci --ignore-scripts && ${fetch(`${allowed.url}/early`)} && ! ${fetch(`${other.url}/early`)}`;
  const command = `node test.js && test ! -e .env && ! ${fetch(`${allowed.url}/late`)}`;
  const exec = (folder: string) =>
    user.cli(["exec", folder, "--json", "--allow-host", allowed.host, "--prepare", prepare, "--", "sh", "-c", command]);

  const { code, stdout, stderr } = await exec("app");
  const { results, unread } = JSON.parse(stdout);
  expect({ code, printed: results[0].command.stdout }, stderr).toEqual({ code: 0, printed: "42\n" });
  expect([allowed.heard, other.heard]).toEqual([["/six.tgz", "/early"], []]);
  expect(results[0].connections.map(({ host, port, allowed }) => [`${host}:${port}`, allowed])).toEqual([
    [allowed.host, true],
    [other.host, false],
    [allowed.host, false],
  ]);
  expect(stderr).toContain(`add --allow-host ${other.host}`);
  expect(unread).toEqual([{ file: "app/.env", reason: expect.stringContaining("--include-credentials") }]);
  expect(await verify(undefined, user)).toMatchObject({ ok: true });

  const downloads = () => allowed.heard.filter((path) => path === "/six.tgz").length;
  user.write({ "app/README": "The code changes, and the lock file does not.\n" });
  expect([(await exec("app")).code, downloads()]).toEqual([0, 1]);
  cpSync(join(user.dir, "app"), join(user.dir, "twin"), { recursive: true });
  expect([(await exec("twin")).code, downloads()]).toEqual([0, 2]);
});

test("pip installs into a virtual environment, and credentials are there for the asking", async () => {
  const about = "seven-1.0.dist-info";
  const user = project(
    {
      "seven.py": "VALUE = 7\n",
      [`${about}/METADATA`]: "Metadata-Version: 2.1\nName: seven\nVersion: 1.0\n",
      [`${about}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`${about}/RECORD`]: "",
      "app/.env": "asked for\n",
    },
    engine,
  );
  const name = "seven-1.0-py3-none-any.whl";
  const wheel = execFileSync("sh", ["-c", `python3 -m zipfile -c ${name} seven.py ${about} && cat ${name}`], {
    cwd: user.dir,
  });
  const { url, host } = await registry({ "/simple/seven/": `<a href="/${name}">${name}</a>`, [`/${name}`]: wheel });
  const job = execJob({
    path: "app",
    prepare: `python3 -m venv ~/venv && ~/venv/bin/pip install --disable-pip-version-check -i ${url}/simple seven`,
    command: ["sh", "-c", "~/venv/bin/python -c 'import seven; print(seven.VALUE * 6)' && cat .env"],
  });
  const { results } = await user.run(job, { allowHost: [host], includeCredentials: true });
  expect(results).toMatchObject([{ command: { exit_code: 0, stdout: "42\nasked for\n" } }]);
});
