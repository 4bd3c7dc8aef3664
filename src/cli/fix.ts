import { finished } from "node:stream/promises";
import type { FixTerms } from "../apps/fix/options.js";
import { exitCodeOf } from "../contract/result.js";
import { printable } from "../contract/text.js";
import { fix } from "../library/fix.js";
import { checkReports } from "../library/reports.js";
import { savedLines } from "../report/exec.js";
import { guarded } from "../report/live-output.js";
import { Remarks } from "../report/remarks.js";
import { styleFor } from "../report/style.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { type FilesOutFlags, type OutputFlags, printResult } from "./outputs.js";
import { type WorkspaceFlags, withLibraryNames } from "./workspace-flags.js";

type FixFlags = OptionFlags & OutputFlags & FilesOutFlags & FixTerms & WorkspaceFlags;

export async function fixCommand(
  path: string | undefined,
  command: string[] | undefined,
  flags: FixFlags,
): Promise<number> {
  const { out, patch } = flags;
  const options = await optionsFrom(flags);
  checkReports(flags);

  const style = styleFor(process.stderr, process.env);
  const stderr = guarded(process.stderr, process.env);
  const remarks = new Remarks(stderr, style);

  return interruptible(async (signal) => {
    const result = await fix(
      { ...withLibraryNames(flags), path, command },
      { ...options, signal, onEvent: remarks.show, stderr, out, patch },
    ).finally(() => finished(stderr.end()).catch(() => {}));
    await printResult(result, remarks.directory, flags);
    if (result.fix?.outcome === "fixed" && !flags.json) {
      const saved = (out ?? patch) && savedLines(result.results[0]?.changes, { out, patch, path: path ?? "." });
      for (const line of saved || ["Your folder is unchanged. To save the patch, add --patch or --out."])
        process.stdout.write(`${printable(line)}\n`);
    }
    return exitCodeOf(result);
  });
}
