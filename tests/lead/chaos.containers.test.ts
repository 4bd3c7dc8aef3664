import { expect, inject, test } from "vitest";
import { compileJob } from "../../src/library/compile.js";
import { runCompiled } from "../../src/library/run.js";
import { answer, setUp, sh } from "../conformance/backend.js";
import { engineBackend } from "../conformance/engine.js";

const SLICES = 200;

/** What each kind of worker does, and the name that it must end under. */
const KINDS = {
  crash: ["kill -SEGV $$", "crash"],
  hang: ["sleep 120", "timeout"],
  flood: ["cat /dev/zero", "output-flood"],
  sound: [answer({ read: "WINDOW" }).replace("WINDOW", `'"$(cat *)"'`), null],
} as const;

const kindOf = (index: number) => (index % 5 === 0 && (["crash", "hang", "flood"] as const)[index % 3]) || "sound";

test.for(inject("engines").slice(0, 1))(
  "with a fifth of 200 workers crashing, hanging or flooding, every slice is accounted for on $kind",
  { timeout: 400_000 },
  async (engine) => {
    const names = Array.from({ length: SLICES }, (_, index) => `in/${1000 + index}.${kindOf(index)}`);
    const files = Object.fromEntries(names.map((name) => [name, name]));
    const { dir, options } = await setUp(await engineBackend(engine), files);
    const workers = Object.keys(KINDS).map((name) => ({
      ...{ name, task: "Misbehave.", output: { type: "object" }, match: { files: [`*.${name}`] } },
      budget: { seconds: name === "hang" ? 1 : 60 },
      on_failure: "fail" as const,
    }));
    const job = await compileJob({ directory: dir, inputs: ["in"], workers });
    for (const { contract } of job.workers) contract.impostor = sh(KINDS[contract.worker as keyof typeof KINDS][0]);
    const { onEvent, ...given } = options({ concurrency: 6 });

    const { status, slices, results } = await runCompiled(job, given, { onEvent });
    expect(status).toBe("incomplete");
    expect(slices.map(({ file }) => file)).toEqual(names);
    expect(
      results.map(({ slice_id, result, attempts }) => [slice_id, result, attempts.map(({ cause }) => cause)]),
    ).toEqual(
      slices.map(({ slice_id, file }, index) => {
        const [, cause] = KINDS[kindOf(index)];
        return [slice_id, cause ? null : { read: file }, [cause]];
      }),
    );
    expect(results.filter(({ accepted }) => !accepted)).toHaveLength(SLICES / 5);
  },
);
