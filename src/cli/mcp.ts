import { reviewJob } from "../apps/review/index.js";
import { loadJob } from "../library/load.js";
import { execTool } from "../mcp/exec-tool.js";
import { fixAction } from "../mcp/fix-action.js";
import { jobActions } from "../mcp/job-actions.js";
import { Roots } from "../mcp/roots.js";
import { serve } from "../mcp/server.js";
import { Sessions } from "../mcp/sessions.js";
import { toolsFor } from "../mcp/tools.js";
import { workspaceActions } from "../mcp/workspace-actions.js";
import { settingsFrom } from "../options/settings.js";
import { interruptible } from "./interrupt.js";
import { type OptionFlags, optionsFrom, type ReviewFlags, reviewOptionsFrom } from "./options.js";

export async function mcpCommand(
  flags: OptionFlags & ReviewFlags & { root: string[]; job?: string[]; exec?: string | true; wait: number },
): Promise<number> {
  const options = await optionsFrom(flags);
  const review = await reviewOptionsFrom(flags);
  // A mistake of the operator's is found now, and not by the first caller.
  settingsFrom(options);
  reviewJob(review);
  const roots = await Roots.open(flags.root);
  const jobs = await Promise.all((flags.job ?? []).map(loadJob));
  for (const job of jobs) await roots.confine(job);
  const policy = { image: flags.exec === true ? undefined : flags.exec };
  const sessions = new Sessions(options);
  const tools = toolsFor(roots, jobs, {
    review,
    install: options.install,
    others: flags.exec ? [execTool(roots, policy)] : [],
  });
  const actions = [
    ...jobActions(tools, roots, options),
    ...(flags.exec ? [...workspaceActions(sessions, roots, policy), fixAction(roots, policy, options)] : []),
  ];
  return interruptible(async (signal) => {
    await serve(actions, flags.wait, signal).finally(() => sessions.closeAll());
    return 0;
  });
}
