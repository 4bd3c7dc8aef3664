import { expect, it } from "vitest";
import { noteOn } from "../../src/runs/note.js";

it("writes a note on a result that the job's own type turned into nothing", () => {
  const place = { slice_id: "s1", worker: "w", task_id: "s1.w", parent_id: null };
  const rest = { attempts: [], citations: [], children: [] };
  expect(noteOn({ ...place, ...rest, accepted: true, reason: null, result: undefined })).toContain("    null");
});
