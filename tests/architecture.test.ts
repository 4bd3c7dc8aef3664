import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, it } from "vitest";

const CORE = ["host", "material", "models", "network", "backend", "options", "runs", "validator", "watch", "workspace"];
const APPS = ["apps/exec", "apps/triage", "apps/review", "apps/fix"];

/** What each folder of src may import, beside itself and `contract`. Each names only folders above it. */
const MAY_IMPORT: Record<string, string[]> = {
  contract: [],
  host: [],
  material: ["host"],
  network: ["host"],
  models: ["host", "network"],
  backend: ["host", "network"],
  validator: ["host", "material"],
  watch: ["material"],
  worker: ["host", "material", "models"],
  options: ["backend", "host", "models", "network"],
  setup: ["backend", "host", "models", "network"],
  runs: ["host", "material", "options", "validator"],
  report: ["host", "runs", "validator"],
  workspace: ["backend", "host", "material", "models", "network", "options", "runs", "setup", "validator", "watch"],
  lead: CORE,
  jobs: [...CORE, "lead"],
  ...Object.fromEntries(APPS.map((app) => [app, [...CORE, "lead", "jobs"]])),
  library: [...CORE, "lead", "jobs", "report", ...APPS],
  isolation: [...CORE, "jobs", "library"],
  index: [...APPS, "jobs", "library", "report", "workspace"],
  mcp: [...CORE, ...APPS, "jobs", "library", "report"],
  cli: [...CORE, ...APPS, "isolation", "jobs", "library", "mcp", "report", "setup"],
};

const imports = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const named = readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\()"([^"]+)";?\)?/g);
    return [...named].map(([, name]) => ({
      file,
      target: name.startsWith(".") ? posix.join(posix.dirname(file), name) : `package:${name}`,
    }));
  });
const own = imports.filter(({ target }) => !target.startsWith("package:"));
const folderOf = (path: string) => /^(apps\/)?[^/.]+/.exec(path)[0];

it("has no import between folders that is not listed", () => {
  const isListed = (from: string, to: string) => [from, "contract", ...(MAY_IMPORT[from] ?? [])].includes(to);
  expect(own.filter(({ file, target }) => !isListed(folderOf(file), folderOf(target)))).toEqual([]);
});

it("lets no two folders depend on each other", () => {
  const order = Object.keys(MAY_IMPORT);
  const upward = order.flatMap((folder, at) => MAY_IMPORT[folder].filter((used) => order.indexOf(used) >= at));
  expect(upward).toEqual([]);
});

it("keeps files, processes and the network out of the contract", () => {
  const forIo = /^package:node:(fs|child_process|net|https?|dns)/;
  expect(imports.filter(({ file, target }) => folderOf(file) === "contract" && forIo.test(target))).toEqual([]);
});

it("gives the worker only the contract, redaction and the model call", () => {
  const beyond = own.filter(
    ({ file, target }) => folderOf(file) === "worker" && !["worker", "contract"].includes(folderOf(target)),
  );
  expect(new Set(beyond.map(({ target }) => target))).toEqual(
    new Set(["host/pace.js", "material/redact.js", "models/connect.js", "models/model.js"]),
  );
});

it("keeps each backend's client in its own folder", () => {
  const homes = imports.filter(({ target }) => target === "package:dockerode").map(({ file }) => posix.dirname(file));
  expect(new Set(homes)).toEqual(new Set(["backend/engine"]));
});
