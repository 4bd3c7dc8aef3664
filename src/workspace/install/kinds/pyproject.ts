// What pyproject.toml and the locks of uv and Poetry say, in pip's terms.
import * as z from "zod";
import type { ProjectFiles } from "../project-files.js";

const list = z.array(z.string()).default([]);
const table = <T extends z.ZodType>(value: T) => z.record(z.string(), value).default({});

const poetryTerms = z.object({
  version: z.string().default("*"),
  extras: list,
  optional: z.boolean().optional(),
  python: z.string().optional(),
  markers: z.string().optional(),
  path: z.string().optional(),
  git: z.string().optional(),
  url: z.string().optional(),
});
const poetryTable = table(
  z.union([
    z.string().transform((version) => [poetryTerms.parse({ version })]),
    z.array(poetryTerms),
    poetryTerms.transform((terms) => [terms]),
  ]),
);

const pyproject = z.object({
  "build-system": z.object({ requires: list, "build-backend": z.string().optional() }).optional(),
  project: z
    .object({ name: z.string().optional(), dependencies: list, "optional-dependencies": table(list) })
    .optional(),
  "dependency-groups": table(z.array(z.union([z.string(), z.object({ "include-group": z.string() })]))),
  tool: z
    .object({
      pytest: z.unknown().optional(),
      uv: z
        .object({
          package: z.boolean().optional(),
          "dev-dependencies": list,
          "default-groups": list.catch([]),
          sources: table(z.object({ path: z.string().optional() }).catch({})),
        })
        .optional(),
      pdm: z.object({ "dev-dependencies": table(list) }).optional(),
      hatch: z.object({ envs: table(z.object({ dependencies: list, "extra-dependencies": list })) }).optional(),
      poetry: z
        .object({
          name: z.string().optional(),
          packages: z.unknown().optional(),
          "package-mode": z.boolean().optional(),
          dependencies: poetryTable,
          "dev-dependencies": poetryTable,
          extras: table(list),
          group: table(z.object({ optional: z.boolean().optional(), dependencies: poetryTable })),
        })
        .optional(),
    })
    .default({}),
});
export type Pyproject = z.infer<typeof pyproject>;

const lock = z.object({
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string().optional(),
        source: table(z.unknown()),
        "resolution-markers": list,
        markers: z.string().optional().catch(undefined),
      }),
    )
    .default([]),
});

export function readPyproject(files: ProjectFiles): Pyproject {
  return files.toml("pyproject.toml", pyproject);
}

/** The requirements of each group, whichever tool's table holds it. */
export function groupsOf({ "dependency-groups": standard, tool }: Pyproject): Map<string, string[]> {
  const expand = (name: string, seen: Set<string>): string[] => {
    if (seen.has(name) || !Object.hasOwn(standard, name)) return [];
    seen.add(name);
    return (standard[name] ?? []).flatMap((one) =>
      typeof one === "string" ? one : expand(one["include-group"], seen),
    );
  };
  const groups = new Map<string, string[]>();
  const add = (name: string, requirements: string[] = []) => {
    if (requirements.length > 0) groups.set(name, [...(groups.get(name) ?? []), ...requirements]);
  };
  for (const name of Object.keys(standard)) add(name, expand(name, new Set()));
  add("dev", tool.uv?.["dev-dependencies"]);
  add("dev", fromPoetry(tool.poetry?.["dev-dependencies"] ?? {}));
  for (const [name, group] of Object.entries(tool.poetry?.group ?? {})) add(name, fromPoetry(group.dependencies));
  for (const [name, group] of Object.entries(tool.pdm?.["dev-dependencies"] ?? {})) add(name, group);
  for (const [name, env] of Object.entries(tool.hatch?.envs ?? {}))
    add({ default: "dev", "hatch-test": "test" }[name] ?? name, [...env.dependencies, ...env["extra-dependencies"]]);
  return groups;
}

export function fromPoetry(dependencies: z.infer<typeof poetryTable>): string[] {
  return Object.entries(dependencies).flatMap(([name, choices]) =>
    choices
      .filter(({ optional }) => name !== "python" && !optional)
      .map(({ version, extras, python, markers, path, git, url }) => {
        if (path) return `./${path}`;
        const pythons = python?.split("||").map((range) => bounds(range).map(pythonMarker).join(" and "));
        const conditions = [markers, pythons?.join(" or ")].filter(Boolean).map((condition) => `(${condition})`);
        // pip has no "or" between versions. Projects list the newest last.
        const source = git ? ` @ git+${git}` : url ? ` @ ${url}` : bounds(version.split("||").at(-1) ?? "").join(",");
        const marker = conditions.length > 0 ? ` ; ${conditions.join(" and ")}` : "";
        return `${name}${extras.length > 0 ? `[${extras}]` : ""}${source}${marker}`;
      }),
  );
}

/** Poetry's range as comparisons: ^1.2 is >=1.2 and <2, and ~1.2 is >=1.2 and <1.3. */
function bounds(range: string): string[] {
  return [...range.matchAll(/([<>=!~^]{0,3}) ?(\d[\w.*+!-]*)/g)].flatMap(([, operator, version = ""]) => {
    if (operator !== "^" && operator !== "~") return `${!operator || operator === "=" ? "==" : operator}${version}`;
    const parts = version.split(".", 3).map((part) => Number.parseInt(part, 10));
    const fixed = operator === "~" ? 1 : parts.findIndex((part) => part > 0);
    const raised = fixed < 0 ? parts.length - 1 : Math.min(fixed, parts.length - 1);
    return [`>=${version}`, `<${[...parts.slice(0, raised), (parts[raised] ?? 0) + 1].join(".")}`];
  });
}

function pythonMarker(bound: string): string {
  const variable = bound.split(".").length > 2 && !bound.endsWith("*") ? "python_full_version" : "python_version";
  return bound.replace(/^(\D+)(.*)/, `${variable} $1 "$2"`);
}

/** The locked versions as pip's constraints, and the locked packages that are folders of the project. */
export function readLock(files: ProjectFiles, path: string): { constraints: string[]; folders: string[] } {
  const packages = files.toml(path, lock).package;
  const counts = new Map<string, number>();
  for (const { name } of packages) counts.set(name, (counts.get(name) ?? 0) + 1);
  const constraints = packages.flatMap(({ name, version, source, markers, "resolution-markers": forks }) => {
    const isPublished = "registry" in source || source.type === "legacy" || Object.keys(source).length === 0;
    if (!isPublished || !version) return [];
    if (counts.get(name) === 1) return `${name}==${version}`;
    const when = markers ?? forks.map((fork) => `(${fork})`).join(" or ");
    return when ? `${name}==${version} ; ${when}` : [];
  });
  const folders = packages.map(({ source }) => source.editable ?? source.directory);
  return {
    constraints,
    folders: folders.filter((folder) => typeof folder === "string").filter((folder) => folder !== "."),
  };
}
