// `npx tsx tests/rig/up.ts KIND` starts one engine for trials, prints its variables, and stays until it is signalled.
import { KINDS, startEngine } from "./engines.js";

const kind = KINDS.find((known) => known === process.argv[2]);
if (!kind) {
  console.error(`usage: up.ts ${KINDS.join("|")}`);
  process.exit(2);
}

const engine = await startEngine(kind);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => void engine.stop());
for (const [name, value] of Object.entries(engine.env)) console.log(`export ${name}=${value}`);
console.log(`# ${engine.runtime ? `use --runtime ${engine.runtime}; ` : ""}stop with: kill ${process.pid}`);
