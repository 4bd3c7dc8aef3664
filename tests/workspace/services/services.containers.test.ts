import { beforeAll, describe, expect, inject, test } from "vitest";
import { verify } from "../../../src/index.js";
import { listRuns } from "../../../src/runs/list.js";
import { servicesAnswerAndAreSealed } from "../../conformance/services.js";
import { containersOf, project } from "../../rig/project.js";
import { buildDatabases, DATABASES, hasDatabases } from "../../rig/service-image.js";

// Each engine must build three images first, so only those that are asked for by name take part beside the first.
const engines = inject("engines").slice(0, process.env.PORTHOLE_TEST_ENGINES ? undefined : 1);
const SERVICE = ["exec", "--image", DATABASES, "--service", `db=${DATABASES}`];

describe.skipIf(!hasDatabases).each(engines)("services on $kind", (engine) => {
  beforeAll(() => buildDatabases(engine));
  const leftBy = ({ runsDir }) => containersOf(engine, listRuns(runsDir)[0].run_id);
  const runtime = engine.runtime ? ["--runtime", engine.runtime] : [];

  test("those of a Compose file answer, are sealed, and are named when they die", async () => {
    const { env, runtime } = project({}, engine).options();
    expect(await containersOf(engine, await servicesAnswerAndAreSealed({ env, runtime }))).toEqual([]);
  });

  test("one that dies as it starts is named with its last lines, and the command does not run", async () => {
    const user = project({}, engine);
    const { code, stdout, stderr } = await user.cli([...SERVICE, ...runtime, "--", "echo", "ran"]);
    expect([code, stdout]).toEqual([125, ""]);
    expect(stderr).toMatch(/The service db .* exited with code 1 before it was ready.*password is not specified/s);
    expect(await leftBy(user)).toEqual([]);
  });

  test.for(["SIGINT", "SIGKILL"] as const)("the command finds the real server, and %s leaves none", async (signal) => {
    const user = project({}, engine);
    const command = ["sh", "-c", "psql -h db -U postgres app -Atc 'select 42' && sleep 600"];
    const { child, done } = user.start([...SERVICE, ...runtime, "--env", "POSTGRES_PASSWORD=x", "--", ...command]);
    await Promise.race([done, new Promise((resolve) => child.stdout.once("readable", resolve))]);
    expect(await leftBy(user)).toHaveLength(2);
    child.kill(signal);
    expect((await done).stdout).toBe("42\n");
    // Of a killed lead, the command's own container is left, ended, for the next run to remove.
    const states = () => leftBy(user).then((all) => all.map(({ State }) => State));
    await expect.poll(states, { timeout: 20_000 }).toEqual(signal === "SIGKILL" ? ["exited"] : []);
    if (signal === "SIGINT") expect((await verify(undefined, { runsDir: user.runsDir })).altered).toEqual([]);
  });
});
