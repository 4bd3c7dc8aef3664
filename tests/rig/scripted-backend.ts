// A backend with no containers, for tests of scheduling and recovery. Its workers are the real model loop, run in this
// process on the real protocol. They can run no command.
import { PassThrough } from "node:stream";
import { type Backend, type Box, type BoxSpec, MB, type StagedFile } from "../../src/backend/backend.js";
import { mountHash } from "../../src/contract/protocol.js";
import type { JobDefinition, RunOptions } from "../../src/index.js";
import { splitCaller } from "../../src/jobs/caller.js";
import { compileJob } from "../../src/library/compile.js";
import { runCompiled } from "../../src/library/run.js";
import type { Commands } from "../../src/worker/commands.js";
import { Link } from "../../src/worker/link.js";
import { modelOrders } from "../../src/worker/orders.js";
import { project } from "./project.js";

const NO_COMMANDS = {
  start() {
    throw new Error("a scripted worker runs no command");
  },
} as unknown as Commands;

/** A user's folder whose `run` needs no engine. `live` holds the boxes that have not been destroyed. */
export function scriptedProject(files: Record<string, string>) {
  const user = project(files);
  const live = new Set<Box>();
  let started = 0;
  const backend: Backend = {
    name: "Scripted",
    sharesHostNetwork: false,
    image: async () => "scripted",
    start: async (spec, staged) => scriptedBox(`box-${++started}`, spec, staged, live),
    startOnFolder: () => Promise.reject(new Error("a scripted worker has no workspace")),
    close: async () => {},
  };
  async function run(definition: JobDefinition, given?: RunOptions) {
    const [caller, options] = splitCaller(user.options(given));
    const job = await compileJob({ directory: user.dir, ...definition }, [user.runsDir]);
    return runCompiled(job, options, caller, async () => backend);
  }
  return { ...user, run, live };
}

function scriptedBox(id: string, { limits, network }: BoxSpec, files: readonly StagedFile[], live: Set<Box>): Box {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  let code: number | null = null;
  const exit = (given: number) => {
    code ??= given;
    stdout.end();
  };
  const link = new Link({ stdin, stdout, exit });
  const confinement = {
    ...{ uid: 65532, has_capabilities: false, can_gain_privileges: false, can_dump_core: false },
    ...{ root_writable: false, slice_writable: false, interfaces: ["lo"], environment: [] },
    ...{ scratch_bytes: limits.scratch_mb * MB, memory_bytes: limits.memory_mb * MB },
    ...{ cpus: limits.cpus, processes: limits.processes, open_files: limits.open_files },
  };
  link.serve({
    hello: () => link.send({ type: "ready", confinement }),
    "set-env": () => {},
    task(task) {
      link.serve(modelOrders(link, NO_COMMANDS, task, new Map(files.map(({ name, bytes }) => [name, bytes]))));
      link.send({ type: "mounted", sha256: mountHash(files) });
    },
  });
  const box: Box = {
    ...{ id, stdin, stdout, stderr, settings: { network }, gaps: [] },
    exit: async () => ({ cause: "exited", code }),
    async destroy() {
      exit(137);
      live.delete(box);
    },
  };
  live.add(box);
  return box;
}
