import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { ownerId } from "../../src/host/owner.js";
import type { RunEvent } from "../../src/index.js";
import { endings, setUp } from "./backend.js";
import { engineBackend, stagedBy } from "./engine.js";

const CHANGES: Record<string, (folder: string) => void> = {
  untouched: () => {},
  empty: (folder) => rmSync(join(folder, "empty.log")),
  wrong: (folder) => writeFileSync(join(folder, "wrong.log"), "another window\n"),
  extra: (folder) => writeFileSync(join(folder, "more.log"), "more\n", { mode: 0o644 }),
};

// A volume is a copy, which a test cannot change from here. The rig's rootless engine gets its windows that way.
const binding = inject("engines").filter(({ kind, hidden }) => !(hidden && kind === "podman-rootless"));

describe.each(binding)("$kind", (engine) => {
  test("a mount that is empty, wrong or holds more than the slice is caught", async () => {
    const backend = await engineBackend(engine);
    const names = Object.keys(CHANGES);
    const { run } = await setUp(backend, Object.fromEntries(names.map((name) => [`${name}.log`, "a\n"])));
    // The event comes after the window is staged, and before the worker is told to read it.
    function onEvent(event: RunEvent) {
      const name = event.type === "attempt-started" && event.task_id.split(".")[1];
      if (!name) return;
      const folders = stagedBy(ownerId(), backend.options().env ?? {});
      for (const folder of folders.filter((each) => existsSync(join(each, `${name}.log`)))) CHANGES[name]?.(folder);
    }
    const workers = names.map((name) => ({ name, command: ["true"], match: { files: [`${name}.log`] } }));
    const result = await run({ inputs: ["*.log"], workers, recovery: { retries: 0 } }, { onEvent });
    expect(endings(result)).toEqual({
      untouched: "accepted",
      ...{ empty: "mount-mismatch", wrong: "mount-mismatch", extra: "mount-mismatch" },
    });
  });
});
