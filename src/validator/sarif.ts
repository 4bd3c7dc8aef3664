// Turns a command's SARIF into findings. Only the fields that are used are read, and all of them are hostile.

import { posix } from "node:path";
import * as z from "zod";
import { linesFrom } from "../contract/coverage.js";
import type { Severity } from "../contract/severity.js";
import { clip } from "../contract/text.js";
import type { COMMAND_OUTPUTS } from "./output.js";
import type { Unchecked } from "./unchecked.js";

const MAX_MESSAGE_CHARS = 1000;
const MAX_RELATED = 5;
/** A relative address is resolved against this, which no absolute one can name by chance. */
const HERE = "/.here/";
/** Where a command finds its files. */
const TOP = /^\/(\.here|workspace|slice)\//;

const WHOLE_FILE = linesFrom(1, Number.MAX_SAFE_INTEGER);

const LEVELS: Record<string, Severity> = { error: "high", warning: "medium", note: "low", none: "low" };

const text = z.string().nullish();
const index = z.number().nullish();
const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const message = z.object({ text, markdown: text, id: text, arguments: list(z.string()) }).nullish();
const properties = z.object({ "security-severity": z.unknown().optional() }).nullish();
const artifactLocation = z.object({ uri: text, uriBaseId: text, index }).nullish();
const location = z.object({
  physicalLocation: z
    .object({ artifactLocation, region: z.object({ startLine: index, endLine: index }).nullish() })
    .nullish(),
});
const rule = z.object({
  id: text,
  helpUri: text,
  shortDescription: message,
  messageStrings: z.record(z.string(), message).nullish(),
  defaultConfiguration: z.object({ level: text }).nullish(),
  properties,
});
const result = z.object({
  ruleId: text,
  ruleIndex: index,
  rule: z.object({ id: text, index }).nullish(),
  kind: text,
  baselineState: text,
  level: text,
  message,
  locations: list(location),
  relatedLocations: list(location),
  properties,
});
const notifications = list(z.object({ level: text, message, locations: list(location) }));
const component = z.object({ name: text, rules: list(rule) });
const run = z.object({
  tool: z.object({ driver: component, extensions: list(component) }),
  originalUriBaseIds: z.record(z.string(), artifactLocation).nullish(),
  artifacts: list(z.object({ location: artifactLocation })),
  invocations: list(
    z.object({
      executionSuccessful: z.boolean().nullish(),
      toolExecutionNotifications: notifications,
      toolConfigurationNotifications: notifications,
    }),
  ),
  properties: z.object({ "porthole/read": z.array(z.string()).optional() }).nullish(),
  /** SARIF leaves them out of a run that failed to start. */
  results: z.array(result).nullish(),
});
const log = z.object({ runs: z.array(run).min(1) });

type Run = z.infer<typeof run>;
type Result = z.infer<typeof result>;
type Rule = z.infer<typeof rule>;

type SarifFindings = z.infer<typeof COMMAND_OUTPUTS.sarif> & { unchecked: Unchecked[] };

/** `path` leads from the top of the command's files, if it lies among them. */
export interface SarifPlace {
  path: string;
  line: number;
}

/** Looks places up in the host's copy. What it gives turns a place into a citation, if there is such a line. */
export type Locate = (places: SarifPlace[]) => Promise<(place: SarifPlace) => string | undefined>;

/** A result that the tool marks as suppressed is kept, since the mark comes from the material. */
export async function readSarif(
  value: unknown,
  locate: Locate,
): Promise<{ value: SarifFindings } | { problem: string }> {
  const parsed = log.safeParse(value);
  if (!parsed.success) {
    const [{ path = [], message = "" } = {}] = parsed.error.issues;
    return { problem: `is not SARIF 2.1 (${[path.join("."), message].filter(Boolean).join(": ")})` };
  }
  const read: SarifFindings = { findings: [], unchecked: [] };
  for (const run of parsed.data.runs) {
    const tool = short(run.tool.driver.name ?? "the tool", 60);
    const rules = new Map(
      [...run.tool.extensions, run.tool.driver].flatMap(({ rules }) => rules.map((r) => [r.id, r])),
    );
    const placesOf = (locations: Result["locations"]) => locations.flatMap((location) => placeOf(location, run) ?? []);
    const results = (run.results ?? []).filter(isOpen).map((result) => ({
      result,
      places: placesOf(result.locations),
      related: placesOf(result.relatedLocations.slice(0, MAX_RELATED)),
    }));
    const cite = await locate(results.flatMap(({ places, related }) => [...places, ...related]));
    for (const { result, places, related } of results) {
      const named = result.ruleId ?? result.rule?.id;
      const rule = named ? rules.get(named) : run.tool.driver.rules[result.ruleIndex ?? result.rule?.index ?? -1];
      const id = short(named ?? rule?.id ?? tool, 200);
      const [severity, finding] = [severityOf(result, rule), short(wordsOf(result, rule) || id)];
      const evidence = places.flatMap((place) => cite(place) ?? []);

      const strays = places.length > 0 ? places.filter((place) => !cite(place)) : [undefined];
      for (const stray of strays) {
        const where = stray ? `at line ${stray.line}, which the host's copy does not have` : "with no location";
        const reason = `${tool} reports ${id} (${severity}) ${where}: ${finding}`;
        read.unchecked.push({ file: short(stray?.path ?? "."), reason, severity: evidence[0] ? "none" : severity });
      }
      if (evidence.length === 0) continue;
      evidence.push(...related.flatMap((place) => cite(place) ?? []));
      read.findings.push({ rule: id, severity, finding, evidence, help: rule?.helpUri ?? undefined });
    }
    read.unchecked = read.unchecked.concat(troublesOf(run, tool));
    const shown = run.properties?.["porthole/read"];
    if (shown) read.read = [...(read.read ?? []), ...shown];
  }
  return { value: read };
}

function isOpen({ kind, baselineState }: Result): boolean {
  return kind !== "pass" && kind !== "notApplicable" && baselineState !== "absent";
}

/** A security score outranks the level, in the bands that code scanning gives it. */
function severityOf(result: Result, rule: Rule | undefined): Severity {
  const score = Number(result.properties?.["security-severity"] ?? rule?.properties?.["security-severity"]);
  if (score > 0) return score >= 9 ? "critical" : score >= 7 ? "high" : score >= 4 ? "medium" : "low";
  const level = result.level ?? ((result.kind ?? "fail") === "fail" ? rule?.defaultConfiguration?.level : "none");
  return level && Object.hasOwn(LEVELS, level) ? (LEVELS[level] as Severity) : "medium";
}

function wordsOf({ message }: Result, rule: Rule | undefined): string {
  const template =
    message?.text ??
    message?.markdown ??
    rule?.messageStrings?.[message?.id ?? ""]?.text ??
    rule?.shortDescription?.text;
  return clip(template ?? "", 10 * MAX_MESSAGE_CHARS)
    .replace(/\{(\d+)\}/g, (whole, at) => message?.arguments[Number(at)]?.slice(0, MAX_MESSAGE_CHARS) ?? whole)
    .trim();
}

/** A location with no region means the whole file, and stands at its first line. */
function placeOf({ physicalLocation }: z.infer<typeof location>, run: Run): SarifPlace | undefined {
  const given = physicalLocation?.artifactLocation;
  const { uri, uriBaseId } = (given?.uri ? given : run.artifacts[given?.index ?? -1]?.location) ?? {};
  if (!uri) return undefined;
  const base = run.originalUriBaseIds?.[uriBaseId ?? ""]?.uri ?? "";
  const path = posix.resolve(HERE, pathIn(base), pathIn(uri));
  return { path: TOP.test(path) ? path.replace(TOP, "") : uri, line: physicalLocation?.region?.startLine ?? 1 };
}

/** Not by `URL`: tools write "#", "?" and "%" in a file's name as they are, as often as escaped. */
function pathIn(uri: string): string {
  const path = uri.replace(/^file:(\/\/(localhost)?)?/, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** A tool's error could hide anything. Its warning is only listed. */
function troublesOf(run: Run, tool: string): Unchecked[] {
  const troubles = run.invocations
    .flatMap((invocation) => [...invocation.toolConfigurationNotifications, ...invocation.toolExecutionNotifications])
    .filter(({ level }) => level !== "note" && level !== "none")
    .map(({ level, message, locations: [first] }): Unchecked => {
      const place = first && placeOf(first, run);
      const { startLine, endLine } = first?.physicalLocation?.region ?? {};
      return {
        file: short(place?.path ?? "."),
        ...(place && { lines: startLine ? linesFrom(startLine, endLine ?? startLine) : WHOLE_FILE }),
        reason: `${tool}: ${short(message?.text ?? "it gives no reason")}`,
        severity: level === "error" ? "critical" : "none",
      };
    });
  const failed = !run.results || run.invocations.some(({ executionSuccessful }) => executionSuccessful === false);
  return failed ? [{ file: ".", reason: `${tool} did not finish`, severity: "critical" }, ...troubles] : troubles;
}

function short(words: string, maxChars = MAX_MESSAGE_CHARS): string {
  return clip(words, maxChars);
}
