import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { planServices } from "../../../src/workspace/services/choose.js";
import { interpolate } from "../../../src/workspace/services/interpolate.js";
import { project } from "../../rig/project.js";

function plan(yaml: string | Buffer, { files = {}, env = {}, service = [] } = {}) {
  const { dir } = project({ "compose.yaml": yaml, ...files });
  return planServices({ service, compose: join(dir, "compose.yaml") }, { env, project: dir });
}

const USUAL = `version: "3.8"
x-common: &common
  restart: always
services:
  app:
    build: .
    depends_on: [db]
  cache:
    image: redis:7
    command: redis-server --save "" --requirepass 'a b'
    depends_on:
      db: { condition: service_healthy }
      app: { condition: service_started }
  db:
    <<: *common
    image: postgres:\${PG:-17}
    container_name: shop_db
    environment:
      POSTGRES_PASSWORD: pa$$word
      PGPORT: 5432
    ports: ["127.0.0.1:5433:5432"]
    volumes: ["data:/data/pg", "./init.sql:/docker-entrypoint-initdb.d/init.sql:ro"]
    healthcheck: { test: pg_isready -U $$USER, interval: 5s }
volumes:
  data:
`;

describe("a Compose file", () => {
  it("gives its services in the order that they wait for each other", async () => {
    const { services, ignored } = await plan(USUAL);
    expect(services).toMatchObject([
      {
        name: "db",
        aliases: ["shop_db"],
        image: "postgres:17",
        env: { POSTGRES_PASSWORD: "pa$word", PGPORT: "5432" },
        ports: [{ port: 5432, published: 5433 }],
        volumes: ["/data/pg"],
        health: ["CMD-SHELL", "pg_isready -U $USER"],
      },
      { name: "cache", command: ["redis-server", "--save", "", "--requirepass", "a b"], after: ["db"] },
    ]);
    expect(ignored).toEqual([
      "the service app (it would be built)",
      "db.restart",
      "db.volumes ./init.sql",
      "db.ports (they answer only in the sandbox)",
    ]);
  });

  it("reads the same as Windows saves it", async () => {
    const text = `\ufeff${USUAL.replaceAll("\n", "\r\n")}`;
    for (const saved of [text, Buffer.from(text, "utf16le")]) expect(await plan(saved)).toEqual(await plan(USUAL));
  });

  it("gains nothing, and each thing that it asks for is listed", async () => {
    const asked = ["privileged", "cap_add", "network_mode", "pid", "devices", "user", "extends", "secrets"];
    const fields = asked.map((field) => `${field}: x`).join(", ");
    const { services, ignored } = await plan(
      `include: [/a.yaml]\nservices: { db: { image: a, volumes: ["/:/host"], ${fields} } }`,
    );
    expect(ignored).toEqual(["include", ...asked.map((field) => `db.${field}`), "db.volumes /"]);
    expect(JSON.stringify(services)).not.toContain('"x"');
  });

  it("gets variables from --env and the project, and none from the host", async () => {
    const yaml = "services: { db: { image: a, env_file: db.env, environment: [A=$A, B=$B, C=$PATH, HOME, A2=x=y] } }";
    const files = { ".env": "A=file\nB=file", "db.env": "D='d d'" };
    const { services, ignored } = await plan(yaml, { files, env: { B: "flag" } });
    expect(services[0].env).toEqual({ A: "file", B: "flag", C: "", D: "d d", A2: "x=y" });
    expect(ignored).toEqual(["$PATH (it has no value; --env gives one)"]);
  });

  it("reads no file outside the project, nor any that the command is not given", async () => {
    const { dir } = project({
      "p/compose.yaml": "services: { db: { image: a, env_file: [../secret, link, own] } }",
      "p/own": "OWN=1",
      secret: "KEY=1",
    });
    symlinkSync(join(dir, "secret"), join(dir, "p/link"));
    const envWith = async (project?: string) =>
      (await planServices({ service: [], compose: join(dir, "p/compose.yaml") }, { env: {}, project })).services[0].env;
    expect(await envWith(dir)).toEqual({ KEY: "1", OWN: "1" });
    expect(await envWith(join(dir, "p"))).toEqual({ OWN: "1" });
    expect(await envWith()).toEqual({});
  });

  it("can put only a version into an image's name", async () => {
    const yaml = "services:\n  db:\n    image: registry.example/a:$V";
    expect((await plan(yaml, { env: { V: "16.4-alpine" } })).services[0].image).toBe("registry.example/a:16.4-alpine");
    await expect(plan(yaml, { env: { V: "hunter2" } })).rejects.toThrow(/:3: services.db.image: V is not a version/);
  });

  it("gives way to a --service of the same name", async () => {
    const { services } = await plan(USUAL, { service: ["db=postgres:16"], env: { A: "1", PATH: "/x" } });
    expect(services.map(({ image }) => image)).toEqual(["postgres:16", "redis:7"]);
    expect(services[0].env).toEqual({ A: "1" });
  });

  it.each([
    ["- a", "This is no Compose file"],
    ["db: { image: a }", "has a map of services"],
    ["services: { app: { build: . } }", "None can run"],
    ["services: { a b: { image: a } }", "No host can have this name"],
    ["services: { db: { image: a, ports: [70000] } }", "Give a port"],
    ['services: { db: { image: a, command: "a \'b" } }', "cannot be split"],
    ["services: { db: { image: a, command: &loop [*loop] } }", "nested too deeply"],
    [`services: { db: { image: "\${V:?set it}" } }`, "--env V=VALUE"],
    ["services: { a: { image: a, depends_on: [b] }, b: { image: a, depends_on: [a] } }", "wait in a circle: a, b"],
  ])("is refused, with the cause: %s", (yaml, cause) => expect(plan(yaml)).rejects.toThrow(cause));
});

it.each(["postgres:17", "db=", "=a", "a b=c", "localhost=a", "10=a"])("refuses --service %s", (text) =>
  expect(planServices({ service: [text] }, { env: {} })).rejects.toMatchObject({ code: "usage" }),
);

it.each([
  ["$A-#{A}-$$A-$", "a-a-$A-$"],
  ["#{E:-x}|#{E-x}|#{U-x}|#{A:-x}", "x||x|a"],
  ["#{E:+x}|#{E+x}|#{U+x}", "|x|"],
  ["#{U:-#{V:-$A}!}}", "a!}"],
  ["#{A:-#{U:?unused}}", "a"],
  ["a#{U:-b", "a#{U:-b"],
])("fills in %s as Compose does", (text, expected) => {
  const dollars = (written: string) => written.replaceAll("#", "$");
  const lack = (name: string) => expect.unreachable(name);
  expect(interpolate(dollars(text), { get: (name) => ({ A: "a", E: "" })[name], lack })).toBe(dollars(expected));
});
