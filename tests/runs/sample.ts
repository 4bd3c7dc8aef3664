// Copies of the stored sample run, and ways to tamper with them.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sha256 } from "../../src/contract/protocol.js";
import type { Json } from "../rig/ollama.js";
import { project } from "../rig/project.js";

export const SAMPLES = fileURLToPath(new URL("fixtures/format-1", import.meta.url));
export const [SAMPLE_ID = ""] = readdirSync(SAMPLES);

/** s1 was accepted and approved by a reviewer. s2 was rejected for a citation, and accepted on the lead's model. */
export function sample() {
  const user = project();
  const directory = join(user.runsDir, SAMPLE_ID);
  cpSync(SAMPLES, user.runsDir, { recursive: true });
  chmodSync(directory, 0o700);
  return { ...user, directory, ...tamperer(directory) };
}

export function tamperer(directory: string) {
  const read = (name: string) => readFileSync(join(directory, name), "utf8");
  const edit = (name: string, change: (text: string) => string) =>
    writeFileSync(join(directory, name), change(read(name)));
  const editJson = (name: string, change: (value: Json) => unknown) =>
    edit(name, (text) => {
      const value = JSON.parse(text);
      change(value);
      return JSON.stringify(value);
    });
  const editLines = (change: (lines: string[]) => string[]) =>
    edit("trace.jsonl", (text) => `${change(text.trimEnd().split("\n")).join("\n")}\n`);

  /** Changes events and the result's tasks, and then makes every hash anew, as a careful forger would. */
  function reseal(change: (event: Json) => unknown = () => {}) {
    const { digest: _, ...result } = JSON.parse(read("result.json"));
    let prev: string | null = null;
    editLines((lines) =>
      lines.map((line) => {
        const event = JSON.parse(line);
        for (const name of Object.keys(event.files ?? {}))
          if (existsSync(join(directory, name))) event.files[name] = sha256(readFileSync(join(directory, name)));
        change(event);
        result.results = result.results.map((task: Json) => (task.task_id === event.task?.task_id ? event.task : task));
        if (event.type === "run-ended") event.result_sha256 = sha256(JSON.stringify(result));
        const sealed = JSON.stringify({ ...event, prev });
        prev = sha256(sealed);
        return sealed;
      }),
    );
    edit("result.json", () => JSON.stringify({ ...result, digest: prev }));
  }

  /** Gives an attempt another outcome in every place that tells of it. */
  function forgeOutcome(attemptId: string, outcome: Json, ending: Json = {}) {
    editJson(`workers/${attemptId}/verdict.json`, ({ attempt }) => Object.assign(attempt, outcome));
    reseal((event) => {
      const attempt = [event.attempt, ...(event.task?.attempts ?? [])].find((one) => one?.attempt_id === attemptId);
      if (attempt) Object.assign(attempt, outcome);
      if (attempt && event.task) Object.assign(event.task, ending);
    });
  }

  /** Leaves the run as a kill just before the first line that `at` matches would have. */
  function killAt(at: RegExp) {
    editLines((lines) =>
      lines.slice(
        0,
        lines.findIndex((line) => at.test(line)),
      ),
    );
    rmSync(join(directory, "result.json"));
  }

  return { read, edit, editJson, editLines, reseal, forgeOutcome, killAt };
}

export const ACCEPTED = { outcome: "accepted", cause: null, reason: null };
