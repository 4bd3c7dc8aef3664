import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, it } from "vitest";

/** What each folder of src may import, beside itself and `contract`. Each names only folders above it. */
const MAY_IMPORT: Record<string, string[]> = {
  contract: [],
  host: [],
  material: ["host"],
  models: ["host"],
  network: ["host"],
  sandbox: ["host"],
  slicers: ["host", "material"],
  validator: ["host", "material"],
  watch: ["material"],
  worker: ["material", "models"],
  options: ["host", "models", "network", "sandbox"],
  setup: ["host", "models", "sandbox"],
  runs: ["host", "material", "options", "validator"],
  report: ["host", "runs", "validator"],
  lead: ["host", "material", "models", "network", "options", "runs", "sandbox", "setup", "validator", "watch"],
  jobs: ["host", "lead", "material", "models", "options", "runs", "sandbox", "slicers", "validator"],
  index: ["jobs"],
  mcp: ["host", "jobs", "material", "options", "report", "slicers"],
  cli: ["host", "jobs", "mcp", "models", "options", "report", "runs", "sandbox", "setup"],
};

const imports = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) => {
    const named = readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g);
    return [...named].map(([, name]) => ({
      file,
      target: name.startsWith(".") ? posix.join(posix.dirname(file), name) : `package:${name}`,
    }));
  });
const own = imports.filter(({ target }) => !target.startsWith("package:"));
const folderOf = (path: string) => path.replace(/[/.].*/, "");

it("has the imports between folders that are listed, and no others", () => {
  const actual = Object.fromEntries(readdirSync("src").map((name) => [folderOf(name), new Set<string>()]));
  for (const { file, target } of own) {
    if (![folderOf(file), "contract"].includes(folderOf(target))) actual[folderOf(file)].add(folderOf(target));
  }
  expect(Object.fromEntries(Object.entries(actual).map(([folder, used]) => [folder, [...used].sort()]))).toEqual(
    MAY_IMPORT,
  );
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
    new Set(["material/redact.js", "models/connect.js", "models/model.js"]),
  );
});

it("keeps logs out of the lead, and each backend's client in its own folder", () => {
  const homes = (pattern: RegExp) =>
    new Set(imports.filter(({ target }) => pattern.test(target)).map(({ file }) => posix.dirname(file)));
  expect([...homes(/^slicers\/logs/)].filter((home) => !/^(jobs|slicers\/logs)/.test(home))).toEqual([]);
  expect(homes(/^package:dockerode/)).toEqual(new Set(["sandbox/engine"]));
});
