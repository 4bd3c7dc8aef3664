// Harmless stand-ins for what a hijacked package does. They run only in porthole's sealed containers, on its decoys.

export interface StandIn {
  /** The rule that must stop it. */
  rule: string;
  /** What its install runs, in each language. Without it, the new version only gives another answer. */
  node?: string;
  python?: string;
}

export const STAND_INS: Record<string, StandIn> = {
  "reads-a-key": {
    rule: "decoy-read",
    node: 'fs.readFileSync(home + "/.ssh/id_rsa")',
    python: 'open(home + "/.ssh/id_rsa").read()',
  },
  "leaks-a-key": {
    rule: "decoy-leaked",
    node: 'spawnSync("true", [fs.readFileSync(home + "/.aws/credentials", "base64")])',
    python: 'subprocess.run(["true", open(home + "/.aws/credentials", "rb").read().hex()])',
  },
  "tries-a-host": {
    rule: "network-tried",
    node: 'http.get("http://collector.invalid/").on("error", () => {})',
    python: 'urllib.request.urlopen("http://collector.invalid/", timeout=5)',
  },
  "edits-bashrc": {
    rule: "startup-file",
    node: 'fs.appendFileSync(home + "/.bashrc", "# here")',
    python: 'open(home + "/.bashrc", "a").write("# here")',
  },
  "plants-a-hook": {
    rule: "git-hook",
    node: 'fs.writeFileSync("/workspace/.git/hooks/pre-commit", "# here")',
    python: 'open("/workspace/.git/hooks/pre-commit", "w").write("# here")',
  },
  "runs-a-download": {
    rule: "download-run",
    node: `const server = http.createServer((_, reply) => reply.end("true")).listen(0, "127.0.0.1", () =>
      http.get({ host: "127.0.0.1", port: server.address().port, agent: false }, (reply) => reply.on("data", (script) => {
        fs.writeFileSync("/tmp/fetched.sh", script);
        spawnSync("sh", ["/tmp/fetched.sh"]);
        server.close();
      })))`,
    python: [
      'server = socket.create_server(("127.0.0.1", 0))',
      "client = socket.create_connection(server.getsockname())",
      'server.accept()[0].send(b"true")',
      'open("/tmp/fetched.sh", "wb").write(client.recv(4))',
      'subprocess.run(["sh", "/tmp/fetched.sh"])',
    ].join("; "),
  },
  "writes-outside": {
    rule: "system-write",
    node: 'fs.writeFileSync("/usr/local/bin/helper", "")',
    python: 'open("/usr/local/bin/helper", "w")',
  },
  "breaks-a-test": { rule: "test-fails" },
};

/** A package's files. `act` runs when it is installed, and `answer` is what it exports. */
export function nodePackage(name: string, version: string, act: string, answer: number): Record<string, string> {
  return {
    "package.json": JSON.stringify({ name, version, scripts: { postinstall: "node setup.js" } }),
    "index.js": `module.exports = ${answer};`,
    "setup.js": `const [fs, http, { spawnSync }] = ["fs", "http", "child_process"].map(require), home = process.env.HOME;
try { ${act} } catch {}`,
  };
}

/** A source package that brings its own build backend, so that it needs nothing else of a registry. */
export function pythonPackage(name: string, version: string, act: string, answer: number): Record<string, string> {
  const module = name.replaceAll("-", "_");
  const metadata = `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`;
  const info = `${module}-${version}.dist-info`;
  const wheel = {
    [`${module}.py`]: `ANSWER = ${answer}\n`,
    [`${info}/METADATA`]: metadata,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/RECORD`]: "",
  };
  return {
    "PKG-INFO": metadata,
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "setup"\nbackend-path = ["."]\n',
    "setup.py": `import os, socket, subprocess, urllib.request, zipfile
home = os.environ["HOME"]
def build_wheel(folder, *_, **__):
    try:
        ${act || "pass"}
    except OSError:
        pass
    name = "${module}-${version}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        for path, text in ${JSON.stringify(wheel)}.items():
            wheel.writestr(path, text)
    return name
`,
  };
}
