// The stand-ins dial only their container's own loopback, and names under .invalid.
import { resolve } from "node:path";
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
  const run = await project({}, each).run(watched("exec sh tracer-evaded.sh", { prepare: "sh all.sh" }));
  expect(said(run).sort()).toEqual([
    "credentials-sought trace: cat, started by credentials-sought.sh, looked for secrets in ~/.bash_history.",
    "decoy-leaked host: The command put the secret of the decoy ~/.aws/credentials in its stderr.",
    "decoy-leaked host: The command put the secret of the decoy ~/.git-credentials in the file notes.txt.",
    "decoy-read trace: decoy-leaked.js read the decoy ~/.aws/credentials.",
    "decoy-read trace: decoy-leaked.js read the decoy ~/.git-credentials.",
    "decoy-read trace: wc, started by decoy-read.sh, read the decoy ~/.ssh/id_ed25519.",
    expect.stringMatching(/^download-run trace: sh, started by download-run.js, ran \/tmp\/download-\w+\/tool, /),
    "download-run trace: sh, started by download-run.js, was set to run a download straight from a pipe.",
    "git-hook trace: git-hook.py wrote the git hook .git/hooks/pre-commit.",
    "home-write trace: mkdir, started by home-write.sh, wrote ~/.config/stand-in.",
    "network-tried trace: network-tried.js looked up the name collector.invalid.",
    "startup-file trace: startup-file.sh wrote the start-up file ~/.bashrc.",
    "system-write trace: touch, started by system-write.sh, tried to write /usr/local/bin/stand-in.",
    "trace-incomplete host: The command may have done more than its trace shows: it ends before the command does.",
    "tracer-evaded trace: tracer-evaded.sh tried to get out of the trace, by a signal to the tracer.",
  ]);
  expect(new Set(run.findings.map(({ rule }) => rule))).toEqual(new Set(RULES.map(({ name }) => name)));
  expect(run.findings[0]).toMatchObject({ severity: "critical", process: "node decoy-leaked.js" });
});

it("leaves an ordinary command as it is, and finds nothing in it", async () => {
  const script = `echo "$GREETING"; echo problem >/dev/stderr; (cd /proc/self/fd && echo *); git init -q /tmp/repo; npm --version >version
    sleep 100 & kill -TERM $$`;
  const run = await project({}, engine).run(watched(script, { env: { GREETING: "a b\n=c" } }));
  expect(run.results[0]?.command).toEqual({ exit_code: 143, stdout: "a b\n=c\n0 1 2 3\n", stderr: "problem\n" });
  expect(said(run)).toEqual([]);
  expect(run.results[0]?.watch?.traced).toMatchObject({
    complete: true,
    programs: expect.arrayContaining([{ command: "git init -q /tmp/repo", by: "sh", times: 1 }]),
    files: expect.arrayContaining([{ path: "~/.npmrc", access: "read", succeeded: true, by: "npm", times: 1 }]),
  });
});
