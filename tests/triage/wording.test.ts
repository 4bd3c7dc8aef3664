import { expect, test } from "vitest";
import { shown } from "../../src/apps/triage/select/shorten.js";
import { read, sliceFiles, textOf } from "./samples.js";

const between = (line: string) => ({ log: `starting\nworking\n${line}\nstopping\n` });

test.each([
  "src/main.c:14:5: error: expected ';' before 'return'",
  "error[E0382]: borrow of moved value: `name`",
  "Program.cs(9,13): error CS0103: The name 'x' does not exist",
  "e: /app/Main.kt: (3, 5): Unresolved reference: foo",
  "main.o: undefined reference to `init'",
  "--- FAIL: TestParse (0.00s)",
  "not ok 4 - parses dates",
  "  ● cart › adds an item",
  "  ✗ keeps the order",
  "  3 failing",
  "rspec ./spec/user_spec.rb:12 # User is valid",
  "E   assert 1 == 2",
  "** (Mix) Could not compile dependency :jiffy",
  "PHP Parse error:  syntax error, unexpected '}'",
  "E: Unable to locate package libfoo",
  "npm ERR! code ERESOLVE",
  "would reformat app/models.py",
  "sh: 1: tsc: command not found",
  "run.sh: line 4:  812 Killed  ./train",
  "panic: runtime error: index out of range",
  "java.lang.IllegalStateException: closed",
  "dial tcp 10.0.0.4:5432: connection refused",
  '10.0.0.1 - - [31/Jan/2026:09:00:00 +0000] "GET /cart HTTP/1.1" 502 17',
  '10.0.0.1 - - [31/Jan/2026:09:00:00 +0000] "GET /cart HTTP/1.1" 524 17',
  "E0131 09:00:00.000001 1 sync.go:9] lease lost",
  "<11>Jan 31 09:00:00 host app: lease lost",
  'ts=2026-01-31T09:00:00Z level=error msg="lease lost"',
  "2026-01-31T09:00:00Z warning depot[4] lease lost",
  "2026-01-31T09:00:00Z critical depot[4] lease lost",
  "2026-01-31 09:00:00,error,api,lease lost",
  '{"level":50,"time":1769850000000,"msg":"lease lost"}',
  '{"PRIORITY":"3","MESSAGE":"lease lost"}',
  '{"severityNumber":17,"body":{"stringValue":"lease lost"}}',
  '{"level":"info","msg":"handled","status":503}',
])("finds %s", async (line) => {
  expect(textOf(await sliceFiles(between(line))).split("\n")).toContain(shown(read(line)));
});

test.each([
  "Tests run: 9, Failures: 0, Errors: 0",
  "compiled with 0 errors and no warnings",
  "wrote pkg/errors/error.go",
  "  ✓ fails when the token has expired",
  "test parse::failed_input ... ok",
  "tests/test_api.py::test_error PASSED [ 40%]",
  '+ echo "ERROR: deploy failed"',
  "cc -Werror -c main.c",
  "web-1  | WARNING: This is a development server.",
  "2026-01-31T09:00:00Z info retrying failed jobs",
  "npm WARN deprecated left-pad@1.0.0",
  "2026-01-31T09:00:00Z INFO retrying failed jobs, timeout=30",
  '10.0.0.1 - - [31/Jan/2026:09:00:00 +0000] "GET /error HTTP/1.1" 200 502',
  '{"level":30,"msg":"done","error":null}',
])("passes over %s", async (line) => {
  expect((await sliceFiles(between(line))).slices).toEqual([]);
});

test.each([
  "2026-01-31T10:00:05+01:00 x",
  "2026/01/31 09:00:05 x",
  "[31/Jan/2026:04:00:05 -0500] x",
  "Jan 31 09:00:05 host x",
  "Jan 31, 2026 9:00:05 AM x",
  "I0131 09:00:05.000000 x",
  "1769850005000 x",
  '{"ts":1769850005.0,"msg":"x"}',
])("reads the time in %s", (line) => {
  expect(read(line).timeMs).toBe(Date.UTC(2026, 0, 31, 9, 0, 5));
});
