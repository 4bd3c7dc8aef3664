import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { create, remove } from "../../../src/backend/engine/client.js";
import { sweep } from "../../../src/backend/engine/sweep.js";
import { ownerId } from "../../../src/host/owner.js";
import { clientOf, fixture, leftBy, limits, NOTHING, open, optionsFor, scratch } from "./harness.js";

describe.each(inject("engines").filter(({ runtime }) => !runtime))("$kind", (engine) => {
  test("a killed lead's box stops, and the next run removes it but no live run's", async () => {
    const options = optionsFor(engine);
    const args = [options, { network: "none", limits }].map((value) => JSON.stringify(value));
    const lead = spawn(process.execPath, ["--import", "tsx", fixture("lead.ts"), ...args]);
    onTestFinished(() => void lead.kill("SIGKILL"));
    const id = String(await once(lead.stdout, "data")).trim();
    const nextRun = async () => (await open(engine, { env: options.env })).sandbox.close();

    await nextRun();
    expect(await leftBy(engine, options)).toMatchObject({ containers: 1, folders: 1 });

    lead.kill("SIGKILL");
    const { docker } = await clientOf(engine);
    // Another test's run may have swept it already.
    const running = async () => (await docker.listContainers()).some(({ Id }) => Id === id);
    await expect.poll(running, { timeout: 30_000 }).toBe(false);
    await nextRun();
    await expect.poll(() => leftBy(engine, options), { timeout: 30_000 }).toEqual(NOTHING);
  });

  test("another machine's container goes only when it has exited and is old", async () => {
    const { spec, options } = await open(engine);
    const { docker } = await clientOf(engine);
    const { container } = await create(docker, {
      Image: (await spec()).image,
      Labels: { "porthole.run": options.runId, "porthole.owner": "other-machine-entirely-1-1" },
      OpenStdin: true,
      HostConfig: {
        NetworkMode: "none",
        Ulimits: ["nofile", "nproc"].map((Name) => ({ Name, Soft: 4096, Hard: 4096 })),
      },
    });
    onTestFinished(() => remove(container));
    const survivesAfter = async (days: number) => {
      await sweep(docker, scratch(), ownerId(), Date.now() + days * 86_400_000);
      return (await leftBy(engine, options)).containers === 1;
    };
    await container.start();
    expect(await survivesAfter(2)).toBe(true);
    await container.kill();
    await container.wait();
    expect(await survivesAfter(0)).toBe(true);
    expect(await survivesAfter(2)).toBe(false);
  });
});
