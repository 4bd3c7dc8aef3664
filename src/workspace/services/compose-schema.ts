// The fields of a Compose service that take effect, in each of the forms that Compose allows.
import { split } from "shlex";
import * as z from "zod";
import { messageOf } from "../../contract/errors.js";

const MAX_RANGE = 100;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const oneOrMore = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (typeof value === "string" ? [value] : value), list(item));

const words = z
  .union([z.string(), z.array(scalar)], "Give a line or a list of words")
  .nullish()
  .transform((value, context) => {
    try {
      return typeof value === "string" ? split(value) : (value ?? undefined);
    } catch (error) {
      context.addIssue(`It cannot be split into words: ${messageOf(error)}`);
      return z.NEVER;
    }
  });

/** A name with no value takes the one from outside. */
const environment = z
  .union([z.array(z.string()), z.record(z.string(), scalar.nullable())], "Give a map, or a list of NAME=VALUE")
  .nullish()
  .transform((value): [name: string, value?: string | null][] =>
    Array.isArray(value) ? value.map((line) => line.split(/=(.*)/s, 2) as [string]) : Object.entries(value ?? {}),
  );

const ports = list(
  z
    .union([scalar, z.object({ target: scalar, published: scalar.default(""), protocol: z.string().default("tcp") })])
    .transform((value, context) => {
      const text = typeof value === "string" ? value : `${value.published}:${value.target}/${value.protocol}`;
      const [, from, first, last = first, protocol = "tcp"] =
        /^(?:(?:.*:)?(\d*)(?:-\d+)?:)?(\d+)(?:-(\d+))?(?:\/(\w+))?$/.exec(text) ?? [];
      const [port, published, length] = [Number(first), Number(from), Number(last) - Number(first) + 1];
      if (!(port > 0 && length > 0 && length <= MAX_RANGE) || Math.max(port, published || 0) + length > 2 ** 16) {
        context.addIssue(`Give a port such as 5432 or "5433:5432", or a range of at most ${MAX_RANGE}`);
        return z.NEVER;
      }
      return Array.from({ length }, (_, n) => ({
        port: port + n,
        published: published ? published + n : undefined,
        protocol,
      }));
    }),
).transform((ranges) => ranges.flat());

/** `source` is given only for a file or folder of the host's. */
const volume = z
  .union([z.string(), z.object({ type: z.string().optional(), source: z.string().optional(), target: z.string() })])
  .transform((value): { source?: string; target: string } => {
    if (typeof value !== "string")
      return { source: value.type === "bind" ? value.source : undefined, target: value.target };
    const [source = "", target] = value.split(/(?<!^[a-z]):/i);
    if (target === undefined) return { target: source };
    return { source: /^[.~]|[/\\]/.test(source) ? source : undefined, target };
  });

const healthcheck = z
  .object({ test: z.union([z.string(), z.array(scalar)]).optional(), disable: scalar.optional() })
  .nullish()
  .transform((check) => {
    if (check?.disable === "true") return ["NONE"];
    return typeof check?.test === "string" ? ["CMD-SHELL", check.test] : check?.test;
  });

const dependsOn = z
  .union([z.array(z.string()), z.record(z.string(), z.object({ condition: z.string().optional() }).nullable())])
  .nullish()
  .transform((value): { name: string; condition?: string }[] =>
    Array.isArray(value)
      ? value.map((name) => ({ name }))
      : Object.entries(value ?? {}).map(([name, need]) => ({ name, ...need })),
  );

export const composeService = z.object({
  image: z.string().min(1),
  environment,
  env_file: oneOrMore(z.union([z.string().transform((path) => ({ path })), z.object({ path: z.string() })])),
  entrypoint: words,
  command: words,
  working_dir: z.string().optional(),
  ports,
  expose: ports,
  volumes: list(volume),
  tmpfs: oneOrMore(z.string().transform((mount) => mount.replace(/:.*/s, ""))),
  healthcheck,
  depends_on: dependsOn,
  container_name: z.string().optional(),
  hostname: z.string().optional(),
});

export type ComposeService = z.infer<typeof composeService>;
