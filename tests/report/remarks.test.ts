import { PassThrough } from "node:stream";
import { expect, it } from "vitest";
import { Remarks } from "../../src/report/remarks.js";

it("says a remark again only after another", () => {
  const output = new PassThrough();
  const remarks = new Remarks(output, (_look, text) => text);
  for (const message of ["Kept", "Kept", "Try 1", "Kept", "Kept"]) remarks.show({ type: "progress", message });
  expect(String(output.read())).toBe("porthole: Kept\nporthole: Try 1\nporthole: Kept\n");
});
