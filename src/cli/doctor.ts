import { PortholeError } from "../contract/errors.js";
import { namedServers } from "../models/address.js";
import { DEFAULT_MODELS } from "../models/roles.js";
import { type Check, diagnose } from "../setup/diagnose.js";
import { flagsFor } from "../setup/flags.js";
import { isOffline } from "../setup/terminal.js";
import { type OptionFlags, optionsFrom } from "./options.js";
import { printJson } from "./outputs.js";

type DoctorFlags = OptionFlags & { json?: boolean; isolation?: boolean };

const COLUMN_CHARS = 9;

export async function doctorCommand(given: DoctorFlags): Promise<number> {
  if (given.isolation) return (await import("./isolation.js")).isolationCommand(given);
  const flags = await optionsFrom(given);
  if (flags.backend === "kubernetes") {
    throw new PortholeError(
      "usage",
      "Without --isolation, doctor looks only at this machine.",
      "Add --isolation to try the cluster.",
    );
  }
  const { env } = process;
  const servers = namedServers(flags, env);
  const models = {
    lead: flags.leadModel ?? DEFAULT_MODELS.lead,
    worker: flags.workerModel ?? DEFAULT_MODELS.worker,
    reviewer: flags.reviewerModel,
    synthesis: flags.synthesisModel,
  };
  const setupCommand = [
    "porthole setup",
    ...(isOffline(flags, env) ? ["--offline"] : []),
    ...(given.config ? [`--config ${given.config}`] : []),
    ...flagsFor(namedServers(flags, {}), models),
  ].join(" ");

  const checks = await diagnose({ env, servers, models, runtime: flags.runtime, setupCommand });
  const ok = checks.every(({ status }) => status !== "failed");
  if (given.json) printJson({ format: 1, ok, checks });
  else console.log(checks.map(row).join("\n"));
  return ok ? 0 : 2;
}

function row({ status, part, detail, remedy }: Check): string {
  const text = (remedy ? `${detail}\n${remedy}` : detail).replaceAll("\n", `\n${" ".repeat(2 * COLUMN_CHARS)}`);
  return status.padEnd(COLUMN_CHARS) + part.padEnd(COLUMN_CHARS) + text;
}
