import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { guarded } from "../../src/report/live-output.js";

const [TERMINAL, CI, PIPE] = [{ isTTY: true }, { env: { GITHUB_ACTIONS: "true" } }, {}];

async function through(place: { isTTY?: boolean; env?: object }, bytes: Buffer | string, cuts: number[] = []) {
  const all = Buffer.from(bytes);
  const edges = [0, ...cuts.map((cut) => cut % (all.length + 1)).sort((a, b) => a - b), all.length];
  const chunks = edges.slice(1).map((end, index) => all.subarray(edges[index], end));
  const output = Object.assign(new PassThrough(), { isTTY: place.isTTY });
  const read = buffer(output);
  await finished(Readable.from(chunks).pipe(guarded(output, { ...place.env })));
  output.end();
  return read;
}

const CASES: [string, object, string, string][] = [
  ["colours stay", TERMINAL, "\x1b[1;31mé\x1b[38:5:9m\tx\r\n", "\x1b[1;31mé\x1b[38:5:9m\tx\n\x1b[0m"],
  ["a title, a link and the clipboard go", TERMINAL, "a\x1b]0;t\x07b\x1b]52;c;aGk=\x1b\\c\x1bP$q\x1b\\d", "abcd"],
  ["moves, erasures and queries go", TERMINAL, "a\x1b[2J\x1b[1A\x1b[6n\x1bc\x1b(0\x1b[>4;2mb", "ab"],
  ["other controls go", TERMINAL, "a\b\x07\u009b\u202e\x0eb\x1b", "ab"],
  ["no line is written over", TERMINAL, "rm -rf\rall is well", "rm -rf\nall is well"],
  [
    "GitHub's commands",
    CI,
    "::add-mask::x\n\u2003 ::Error file=a::b\rx ##[group]y",
    ": :add-mask::x\n\u2003 : :Error file=a::b\rx ## [group]y",
  ],
  [
    "other runners' commands",
    CI,
    "##vso[task.setvariable a]\n##teamcity[message t]",
    "## vso[task.setvariable a]\n## teamcity[message t]",
  ],
  ["what only looks like one", CI, "std::vector::size\n::1 localhost\n", "std::vector::size\n::1 localhost\n"],
  ["a command after a long line's spaces", CI, `${" ".repeat(70_000)}::error::x`, `${" ".repeat(70_000)}: :error::x`],
  ["a pipe gets everything", PIPE, "\x1b[2J::error::x\r", "\x1b[2J::error::x\r"],
];

test.for(CASES)("%s, wherever the output is cut", async ([, place, given, shown]) => {
  const property = fc.asyncProperty(fc.array(fc.nat()), async (cuts) => {
    expect(`${await through(place, given, cuts)}`).toBe(shown);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test("binary output passes whole in CI too", async () => {
  const bytes = Buffer.from(
    fc.sample(fc.uint8Array({ minLength: 200_000, maxLength: 200_000 }), { seed: 1, numRuns: 1 })[0],
  );
  expect((await through(CI, bytes, [70_000, 150_000])).equals(bytes)).toBe(true);
});
