import { chmodSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PortholeError } from "../../contract/errors.js";
import { makeReadable, onDisk } from "../../host/staging.js";
import type { StagedFile } from "../backend.js";

/** Windows are small, and a waiting container is served sooner without a trip through the thread pool for each call. */
export function writeFiles(folder: string, files: readonly StagedFile[]): void {
  for (const { name } of files) {
    if (name.split("/").every((segment) => /^[\w.@+-]+$/.test(segment) && !/^\.\.?$/.test(segment))) continue;
    throw new PortholeError(
      "input",
      `${JSON.stringify(name)} cannot name a staged file.`,
      "Use a relative path of letters, digits and ._@+- with no . or .. segment.",
    );
  }
  onDisk(dirname(folder), () => {
    for (const { name, bytes, executable } of files) {
      const segments = name.split("/");
      for (let depth = 1; depth < segments.length; depth++) makeReadable(join(folder, ...segments.slice(0, depth)));
      writeFileSync(join(folder, name), bytes, { flag: "wx" });
      chmodSync(join(folder, name), executable ? 0o755 : 0o644);
    }
  });
}
