import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, it } from "vitest";

/** A folder may import from its own layer, and from those below it. */
const LAYERS = [
  ["contract"],
  ["host"],
  ["sandbox", "models", "network", "options", "material", "slicers", "validator", "runs", "report", "setup"],
  ["watch"],
  ["lead"],
  ["jobs"],
  ["index"],
  ["cli", "mcp"],
];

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
const layerOf = (path: string) => LAYERS.findIndex((layer) => layer.includes(folderOf(path)));

it("lets imports run one way", () => {
  const outsideWorker = own.filter(({ file }) => folderOf(file) !== "worker");
  expect(outsideWorker.length).toBeGreaterThan(100);
  expect(outsideWorker.filter(({ file, target }) => layerOf(target) < 0 || layerOf(target) > layerOf(file))).toEqual(
    [],
  );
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
  expect(homes(/^slicers\/logs/)).toEqual(new Set(["jobs", "slicers/logs", "slicers/logs/select"]));
  expect(homes(/^package:dockerode/)).toEqual(new Set(["sandbox/engine"]));
});
