// Sets up an engine and a real model, then runs the tests. Other arguments go to vitest.
import { bootstrap, run } from "./bootstrap.mjs";

/** The smallest model that gives usable answers. */
const MODEL = "smollm2:360m";

await bootstrap(async (context, args) => {
  const { ensureEngine } = await import("../dist/setup/engine.js");
  const { ensureEndpoints, ensurePrivateOllama } = await import("../dist/setup/endpoints.js");
  const { ensureModel } = await import("../dist/setup/models.js");
  const { findProgram } = await import("../dist/host/programs.js");
  const { isOn } = await import("../dist/host/env.js");
  const { env } = context;

  // As root or in CI, tests/rig starts private engines from the programs that are installed.
  const rigStartsEngines = process.getuid?.() === 0 || isOn(env.CI);
  if (!rigStartsEngines || !["dockerd", "podman"].some((name) => findProgram(name, `${env.PATH}:/usr/sbin`)))
    await ensureEngine(context);

  // The test model stays out of the user's own Ollama, unless OLLAMA_HOST asks for it.
  const { urls, own } = env.OLLAMA_HOST ? await ensureEndpoints([], context) : await ensurePrivateOllama(context);
  try {
    await ensureModel(urls, [MODEL], context);
    return await run([process.execPath, "node_modules/vitest/vitest.mjs", "run", ...args], {
      env: { ...env, PORTHOLE_TEST_OLLAMA: urls[0], PORTHOLE_TEST_MODEL: MODEL },
    });
  } finally {
    await own?.stop();
  }
});
