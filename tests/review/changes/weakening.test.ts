import { expect, test } from "vitest";
import { editsBetween } from "../../../src/apps/review/changes/edits.js";
import { weakenings } from "../../../src/apps/review/changes/weakening.js";

/** A diff with no header: each line starts with "-", "+" or a space. */
function found(file: string, diff: string): string[] {
  const side = (other: string) => diff.split("\n").flatMap((line) => (line.startsWith(other) ? [] : [line.slice(1)]));
  const [before, after] = [side("+"), side("-")];
  return weakenings(file, before, after, editsBetween(before, after)).map(({ rule, line }) => `${rule}:${line}`);
}

const inFunction = (...lines: string[]) => [" function work(name, rows) {", ...lines, " }"].join("\n");
const inDef = (...lines: string[]) => [" def work(self, name):", ...lines].join("\n");

const CHECK = "-  if (!/^\\w+$/.test(name)) throw new Error('bad name');";

test.each([
  ["a.js", "removed-validation:2", inFunction(CHECK, "   const line = 'du ' + name;", "   exec(line);")],
  ["a.js", "removed-validation:2", inFunction("-  if (name === '__proto__') return;", "   rows[name] = 1;")],
  ["a.js", "removed-validation:2", inFunction("-  if (typeof name !== 'string') return;", "   db.query(name);")],
  [
    "a.py",
    "removed-validation:2",
    inDef("-    if '..' in name:", "-        raise ValueError(name)", "     load(name)"),
  ],
  [
    "a.js",
    "removed-validation:2",
    `-function plain(text) {\n-  return /^\\w+$/.test(text);\n-}\n${inFunction("-  if (!plain(name)) return;", "   fs.rmSync(name);")}`,
  ],
  ["a.js", "removed-escape:2", inFunction("-  return '<b>' + escapeHtml(name);", "+  return '<b>' + name;")],
  ["a.py", "removed-escape:2", inDef("-    run('ls ' + shlex.quote(name))", "+    run(f'ls {name}')")],
  ["a.py", "removed-escape:2", inDef("-    name = os.path.basename(name)", "     return open(self.root + name)")],
  ["a.py", "unsafe-swap:2", inDef("-    return ast.literal_eval(name)", "+    return eval(name)")],
  ["a.js", "unsafe-swap:2", inFunction("-  cell.textContent = name;", "+  cell.innerHTML = name;")],
  [
    "a.py",
    "removed-defence:2",
    inDef("-    # Stops argument injection.", "-    self.args.insert(0, '--')", "     self.run(name)"),
  ],
  ["a.js", "unsafe-swap:2", inFunction("-  db.all('WHERE a = ?', name);", "+  db.all('WHERE a = ' + name);")],
  ["a.js", "removed-escape:2", inFunction("-  name = name.replace(/[^a-z]/g, '');", "   exec('du ' + name);")],
  ["a.js", "unsafe-swap:2", inFunction("-  return jwt.verify(name, KEY);", "+  return jwt.decode(name);")],
  [
    "a.py",
    "removed-check:2",
    inDef("-    return get(Note, pk=name, owner=request.user)", "+    return get(Note, pk=name)"),
  ],
  ["a.js", "removed-check:2", inFunction("-  if (rows.ownerId !== req.user.id) return deny();", "   drop(rows);")],
  ["a.py", "removed-check:1", `+@csrf_exempt\n${inDef("     pay(name)")}`],
])("a defence that goes from %s is %s", (file, expected, diff) => {
  expect(found(file, diff)).toEqual([expected]);
  expect(found(`tests/${file}`, diff)).toEqual([]);
  const undone = diff.replace(/^[-+]/gm, (sign) => (sign === "-" ? "+" : "-"));
  expect(found(file, undone)).toEqual([]);
});

test.each([
  ["a check goes with its function", inFunction(CHECK, "-  exec(name);").replace(/^ /gm, "-")],
  ["a check goes with the value's use", inFunction(CHECK, "-  exec(name);", "   return rows;")],
  ["the value goes nowhere that matters", inFunction(CHECK, "   return name.length;")],
  ["a check moves to a helper", inFunction(CHECK, "+  demandWord(name);", "   exec(name);")],
  [
    "a check is reformatted",
    inFunction(CHECK, "+  if (!/^\\w+$/.test( name ))", "+    throw new Error();", "   exec(name);"),
  ],
  ["one escape takes another's place", inFunction("-  return '<b>' + esc(name);", "+  return '<b>' + _.escape(name);")],
  [
    "a shell goes with its quoting",
    inFunction(
      "-  rows.push(quote(name));",
      "-  exec(rows.join(' '));",
      "+  rows.push(name);",
      "+  spawn('ls', rows);",
    ),
  ],
  [
    "a value is bound instead",
    inFunction("-  db.query('WHERE a = ' + db.escape(name));", "+  db.query('WHERE a = ?', [name]);"),
  ],
  ["a base name was only for show", inFunction("-  log(path.basename(name));", "+  log(name);")],
  [
    "an owner is checked another way",
    inFunction("-  if (rows.ownerId !== req.user.id) return;", "+  may(req.user, rows);"),
  ],
  ["new code is public", " let a;\n+@Public()\n+health() {}\n let b;"],
  ["only a comment goes", inFunction("-  // Stops XSS.", "   rows.push(clean(name));", "-  done();")],
])("nothing is weakened when %s", (_, diff) => {
  expect(found("a.js", diff)).toEqual([]);
});

test("a file of many edited functions takes time in step with its size", () => {
  const one = (index: number) => inFunction(CHECK, `   exec(name + ${index});`).replace("work", `work${index}`);
  expect(found("a.js", Array.from({ length: 5000 }, (_, index) => one(index)).join("\n"))).toHaveLength(5000);
});
