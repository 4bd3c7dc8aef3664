import { expect, it } from "vitest";
import { whyNoFlow } from "../../src/validator/flow.js";

/** The lines are parted by " | ". The source is marked with a leading ">", and the use with a leading "!". */
function judge(code: string) {
  const lines = code.split(" | ");
  const [source, use] = [/^>/, /^>?!/].map((mark) => lines.findIndex((line) => mark.test(line)));
  return whyNoFlow(
    lines.map((line) => line.replace(/^>?!?/, "")),
    source,
    use,
  );
}

it.each([
  ">!eval(req.body.code)",
  '>name = request.args["name"] | sql = f"SELECT {name}" | !db.execute(sql)',
  '>$id = $_GET["id"]; | !mysqli_query($db, "SELECT $id");',
  '>def find(name): | !db.execute( | "SELECT " + name | )',
  '>String id = request.getParameter("id"); | sql.append(id); | !statement.execute(sql.toString());',
  "function run(command) { | !exec(command); | } | >const text = req.query.text; | run(text);",
])("follows %s", (code) => {
  expect(judge(code)).toBeUndefined();
});

it.each([
  ['>const id = req.query.id; | !db.query("SELECT id FROM users");', /no value/],
  ['>name = request.args["name"] | log(name) | !os.system(COMMAND)', /no value/],
  ["># the name comes from the user | !os.system(name)", /comment/],
])("refuses %s", (code, reason) => {
  expect(judge(code)).toMatch(reason);
});
