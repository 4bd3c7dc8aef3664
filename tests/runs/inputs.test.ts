import { expect, test } from "vitest";
import { contentOf, windowOf } from "../../src/material/content.js";
import { checkInputs } from "../../src/runs/verify/inputs.js";

/** What verification says of a stored window, when the file now holds `text`. */
async function changes(stored, text, start_line = 1) {
  const content = contentOf({ text, encoding: "utf-8" });
  const slicer = { read: async (_, range) => windowOf("a", content, range) };
  const audit = { unchecked: [], checked: { windows: 0 } };
  const input = { file: "a", path: "/a", lines: content.lines.length, bytes: text.length };
  const changed = await checkInputs(audit, slicer, [input], [{ file: "a", start_line, text: stored }]);
  return changed.map(({ reason }) => reason);
}

test.each([
  ["a secret that the first release left in", "mysql -phunter2 shop\n", "mysql -phunter2 shop\n"],
  [
    "an error code that it took out",
    "cannot set password: [REDACTED:password] no\n",
    "cannot set password: ORA-28003: no\n",
  ],
  ["both", "sshpass -p hunter2 a; get secret: [REDACTED:secret]\n", "sshpass -p hunter2 a; get secret: shop/db2\n"],
  ["half a secret", "Uid=a;Pwd=[REDACTED:password] two;\n", "Uid=a;Pwd=hunter two;\n"],
])("a window with %s still verifies", async (_, stored, text) => {
  expect(await changes(stored, text)).toEqual([]);
});

test("a window verifies when the line above it now marks its first as a secret", async () => {
  expect(await changes("  value: hunter2\n", "- name: DB_PASSWORD\n  value: hunter2\n", 2)).toEqual([]);
});

test.each([
  ["a command in a secret's place", "a\npassword=[REDACTED:password]\n", "a\npassword=$(reboot)\n"],
  ["a secret in a variable's place", "a\npassword=$PASSWORD\n", "a\npassword=hunter2\n"],
  ["other text beside a secret", "a\nmysql -phunter2 shop\n", "a\nmysql -phunter2 bank\n"],
  ["more text after a secret", "a\npassword=[REDACTED:password]\n", "a\npassword=hunter2;reboot\n"],
])("%s is a change", async (_, stored, text) => {
  expect(await changes(stored, text)).toEqual(["has changed at line 2"]);
});

test.each([
  ["quoted in its cleaned form now", '{"msg":"--password\\thunter2"}', "--password\t[REDACTED:password]", []],
  ["cut inside a secret", `${"a ".repeat(99)}--password h […] end`, `${"a ".repeat(99)}--password [ […] end`, []],
  ["cut in other places now", "one two […] end", "one […] error: deep […]", []],
  ["changed before its cut", "one [REDACTED:key] […] end", "two [REDACTED:key] […] end", ["has changed at line 1"]],
])("a line of the first release's log that is %s", async (_, stored, current, reasons) => {
  const text = stored.startsWith("{") ? JSON.parse(stored).msg : stored;
  const slicer = { read: async () => ({ file: "a", start_line: 1, text: `${current}\n`, source: [current] }) };
  const was = { file: "a", start_line: 1, text: `${text}\n`, source: [stored] };
  const audit = { unchecked: [], checked: { windows: 0 } };
  const changed = await checkInputs(audit, slicer, [{ file: "a", path: "/a", lines: 1 }], [was]);
  expect(changed.map(({ reason }) => reason)).toEqual(reasons);
});
