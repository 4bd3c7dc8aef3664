import { groupBy } from "../../../contract/groups.js";
import { Lines } from "../../../contract/lines.js";
import type { HostFinding } from "../../../contract/slice.js";
import { plural } from "../../../contract/text.js";
import { contentOf, lineCount, splitLines } from "../../../material/content.js";
import { type Decoded, decode } from "../../../material/decode.js";
import { editsBetween, touchedBy } from "./edits.js";
import { addToTrees, leaveUncovered } from "./for-analysers.js";
import { addSlices } from "./for-models.js";
import { isData, isGenerated } from "./kinds.js";
import { leaveOut, mayMatter, type Review, type Subject } from "./review.js";
import { addedSecrets } from "./secrets.js";
import { weakenings } from "./weakening.js";

/** Comparing two versions takes memory for each line. */
const MAX_REVIEW_LINES = 1_000_000;
const MAX_QUOTE_CHARS = 300;
const LFS_POINTER = /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\s/;

/** Adds a file's secrets to the review, the file to the trees that take it, and each changed line to a slice or to `unread`. */
export function reviewFile(review: Review, subject: Subject): undefined {
  const { file } = subject.input;
  const decoded = decode(subject.bytes);
  const content = contentOf(decoded);
  const old = subject.before && decode(subject.before);
  if (Math.max(content.lines.length, new Lines(old?.text ?? "").length) > MAX_REVIEW_LINES) {
    const reason = `too large: it has, or had, over ${plural(MAX_REVIEW_LINES, "line")}`;
    return leaveOut(review, file, reason, mayMatter(review, file, subject.executable));
  }
  if (LFS_POINTER.test(decoded.text) && decoded.text.length < 1024) {
    const reason = "stored in Git LFS, so only a pointer to it is here";
    return leaveOut(review, file, reason, mayMatter(review, file, subject.executable));
  }
  // The lines are compared before redaction, or one secret put in another's place would look unchanged.
  const edits = editsBetween(comparable(old, decoded), splitLines(decoded.text));
  const touched = [...new Set(edits.flatMap((edit) => touchedBy(edit, content.lines.length)))];
  const input = { ...subject.input, lines: lineCount(content) };
  review.inputs.push(input);
  addSecrets(review, addedSecrets(file, { decoded, content }, old, edits), old);

  const startsAsProgram = ["#!", "\x7fELF"].some((start) => decoded.text.startsWith(start));
  const isProgram = subject.executable || startsAsProgram;
  if (content.binary) {
    if (!startsAsProgram && (isData(file) || !mayMatter(review, file, false)))
      return leaveOut(review, file, "a binary file");
    return leaveOut(review, file, "holds binary data, so it cannot be shown, and it may be code", true);
  }
  if (isGenerated(file) && !isProgram) return leaveOut(review, file, "a generated file, checked for secrets only");
  if (
    decoded.encoding === "utf-16" &&
    mayMatter(review, file, isProgram) &&
    /[ -~]{8}/.test(subject.bytes.toString("latin1"))
  ) {
    leaveOut(review, file, "shown as UTF-16, but a shell would read other text in it", true);
  }
  if (content.lines.length === 0) {
    if (subject.earlier) review.gone.push(subject.earlier);
    return leaveOut(review, file, old?.text ? "emptied" : "an empty file");
  }
  if (old && edits.length === 0) return leaveOut(review, file, "only its encoding changed");
  if (review.treeWorkers.length > 0) {
    const listed = { input, executable: isProgram, earlier: subject.earlier, ...(old?.text && { changed: touched }) };
    if (!addToTrees(review, listed, decoded.text)) leaveUncovered(review, subject, startsAsProgram, touched);
    const weakened = old ? weakenings(file, splitLines(old.text), splitLines(decoded.text), edits) : [];
    const textAt = (line: number) => (content.lines.at(line - 1) ?? "").trimEnd().slice(0, MAX_QUOTE_CHARS);
    for (const found of weakened) review.findings.push({ ...found, file, text: textAt(found.line) });
  }
  if (review.windows !== "none") {
    const oldLines = old && splitLines(contentOf(old).lines.text);
    addSlices(review, { ...subject, executable: isProgram }, content, { edits, touched }, oldLines);
  }
}

function addSecrets(review: Review, findings: readonly HostFinding[], old: Decoded | undefined): void {
  const oldLines = old && findings.length > 0 ? splitLines(contentOf(old).lines.text) : [];
  const byText = groupBy(oldLines, (line) => line.trim());
  for (const finding of findings) {
    const twins = byText.get(finding.text.trim())?.length;
    review.findings.push({ ...finding, ...(twins && { twins }) });
  }
}

/** A file that could not be shown before has not been reviewed, so all of it is new. */
function comparable(old: Decoded | undefined, current: Decoded): string[] {
  return old && (old.encoding !== "binary" || current.encoding === "binary") ? splitLines(old.text) : [];
}
