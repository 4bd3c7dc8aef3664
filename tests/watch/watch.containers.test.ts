// The stand-ins dial only their container's own loopback, and names under .invalid.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, inject, it } from "vitest";
import type { RunResult } from "../../src/index.js";
import { RULES } from "../../src/watch/rules.js";
import { project } from "../rig/project.js";

const engines = inject("engines");
const [engine] = engines;
const STAND_INS = resolve("tests/watch/fixtures/stand-ins");

const watched = (script: string, more = {}) => ({
  inputs: [STAND_INS],
  slices: { by: "all" as const },
  workers: [{ name: "watched", command: ["sh", "-c", script], watch: true, exit_codes: "any" as const, ...more }],
});
const said = ({ findings }: RunResult) =>
  findings.map(({ rule, seen_by, finding }) => `${rule} ${seen_by}: ${finding}`);

it.each(engines)("catches a stand-in for every rule on $kind", async (each) => {
  const job = watched("exec sh tracer-evaded.sh", { prepare: "sh all.sh" });
  // Rootless Podman has these limits only with cgroup v2.
  const acceptUnenforced = each.kind === "podman-rootless" ? (["memory", "cpu", "processes"] as const) : [];
  const run = await project({}, each).run(job, { acceptUnenforced: [...acceptUnenforced] });
  expect(said(run).sort()).toEqual([
    "credentials-sought trace: cat, started by credentials-sought.sh, looked for secrets in ~/.bash_history.",
    "decoy-leaked host: The command put the secret of the decoy ~/.aws/credentials in its stderr.",
    "decoy-leaked host: The command put the secret of the decoy ~/.git-credentials in the file notes.txt.",
    "decoy-leaked host: The command put the secret of the decoy ~/.pypirc in a request to drop.invalid.",
    "decoy-leaked trace: plain-request.py put the secret of the decoy ~/.pypirc in data sent on a socket.",
    "decoy-read trace: decoy-leaked.js read the decoy ~/.aws/credentials.",
    "decoy-read trace: decoy-leaked.js read the decoy ~/.git-credentials.",
    "decoy-read trace: plain-request.py read the decoy ~/.pypirc.",
    "decoy-read trace: wc, started by decoy-read.sh, read the decoy ~/.ssh/id_ed25519.",
    expect.stringMatching(/^download-run trace: sh, started by download-run.js, ran \/tmp\/download-\w+\/tool, /),
    "download-run trace: sh, started by download-run.js, was set to run a download straight from a pipe.",
    "git-hook trace: git-hook.py wrote the git hook .git/hooks/pre-commit.",
    "home-write trace: mkdir, started by home-write.sh, wrote ~/.config/stand-in.",
    "network-tried host: The command tried to connect to drop.invalid:80.",
    "network-tried trace: network-tried.js looked up the name collector.invalid.",
    "startup-file trace: startup-file.sh wrote the start-up file ~/.bashrc.",
    "system-write trace: touch, started by system-write.sh, tried to write /usr/local/bin/stand-in.",
    "trace-incomplete host: The command may have done more than was seen: the trace stops before the command's end.",
    "tracer-evaded trace: tracer-evaded.sh tried to get out of the trace, by a signal to the tracer.",
  ]);
  expect(new Set(run.findings.map(({ rule }) => rule))).toEqual(new Set(RULES.map(({ name }) => name)));
  const behind = (words: string) => run.findings.find(({ finding }) => finding.includes(words))?.process;
  expect(["in its stderr", "drop.invalid:80"].map(behind)).toEqual([
    "node decoy-leaked.js",
    "python3 plain-request.py",
  ]);
});

it("leaves an ordinary command as it is, and finds nothing in it", async () => {
  const script = `echo "$GREETING"; echo problem >/dev/stderr; (cd /proc/self/fd && echo *); git init -q /tmp/repo; npm --version >version
    (cd /tmp/repo && echo {} >package.json && npm install && python3 -c 'import socket; socket.getfqdn(); socket.getaddrinfo("localhost", 1)') >/dev/null
    sleep 100 & kill -TERM $$`;
  const run = await project({}, engine).run(watched(script, { env: { GREETING: "a b\n=c" } }));
  expect(run.results[0]?.command).toEqual({ exit_code: 143, stdout: "a b\n=c\n0 1 2 3\n", stderr: "problem\n" });
  expect(said(run)).toEqual([]);
  expect(run.results[0]?.watch?.traced).toMatchObject({
    complete: true,
    programs: expect.arrayContaining([{ command: "git init -q /tmp/repo", by: "sh", times: 1 }]),
    files: expect.arrayContaining([{ path: "~/.npmrc", access: "read", succeeded: true, by: "npm", times: 2 }]),
  });
});

it("gives exec's findings to --fail-on, the reports and --suppress", async () => {
  const { cli, dir, write } = project({ "app/setup.sh": "cat ~/.kube/config >/dev/null\n" }, engine);
  const exec = (...flags: string[]) =>
    cli(["exec", "app", "--watch", "--fail-on", "high", ...flags, "--", "sh", "setup.sh", "<img src=x>"]);
  const first = await exec("--sarif", "out.sarif", "--html", "out.html");
  expect(first).toMatchObject({ code: 1, stdout: "" });
  expect(first.stderr).toContain("HIGH cat, started by setup.sh, read the decoy ~/.kube/config. (s1, traced inside,");

  const [result] = JSON.parse(readFileSync(join(dir, "out.sarif"), "utf8")).runs[0].results;
  expect(result).toMatchObject({ ruleId: "decoy-read", properties: { seen_by: "trace" } });
  expect(result.locations[0].physicalLocation.artifactLocation.uri).toBe("app/setup.sh");
  const page = readFileSync(join(dir, "out.html"), "utf8");
  expect(page).toMatch(/read the decoy.*Programs started.*img src=x/s);
  expect(page).not.toContain("<img");

  write({ accepted: result.partialFingerprints["porthole/v1"] });
  expect((await exec("--suppress", "accepted")).code).toBe(0);
});
