import { parseJson } from "../../contract/json.js";
import type { Fault } from "../../contract/result.js";
import type { NamedWindow } from "../../material/stage.js";
import { citedLines } from "../../material/views.js";
import { lookUpIn } from "../../validator/citations.js";
import { type Locate, readSarif, type SarifPlace } from "../../validator/sarif.js";
import type { Answer } from "../../validator/validate.js";
import type { Sandbox } from "../../workspace/sandbox.js";
import { Workspace } from "../../workspace/workspace.js";

/** Turns a command's SARIF into its answer, which is then judged and recorded as any other is. */
export async function answerFromSarif(
  { text }: Answer,
  box: Sandbox,
  given: readonly NamedWindow[],
): Promise<Answer | Fault> {
  const json = parseJson(text);
  const read = "problem" in json ? json : await readSarif(json.value, locatorOf(box, given));
  if ("problem" in read) return { failure: "command-failed", reason: `the command's output ${read.problem}` };
  return { text: JSON.stringify(read.value), cut_off: false };
}

function locatorOf(box: Sandbox, given: readonly NamedWindow[]): Locate {
  // A window's first line is line 1 to the tool.
  const starts = new Map(given.map(({ name, start_line }) => [name, start_line]));
  const referenceTo = ({ path, line }: SarifPlace) => `${path}:${line + (starts.get(path) ?? 1) - 1}`;
  return async (places) => {
    const windows = box instanceof Workspace ? await citedLines(box.snapshot.tree, places.map(referenceTo)) : given;
    const lookUp = lookUpIn(windows);
    return (place) => (lookUp(referenceTo(place)) ? referenceTo(place) : undefined);
  };
}
