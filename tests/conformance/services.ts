// What services do on every backend, with real Postgres and Redis.
import { join } from "node:path";
import { expect } from "vitest";
import { openWorkspace, type RunOptions } from "../../src/index.js";
import { project } from "../rig/project.js";
import { DATABASES } from "../rig/service-image.js";

const COMPOSE = `services:
  app: { build: . }
  db:
    image: ${DATABASES}
    privileged: true
    environment: { PGDATA: /srv/pg }
    volumes: ["data:/srv/pg", "/:/host"]
    ports: ["5433:5432"]
    healthcheck: { test: pg_isready }
  migrate:
    image: ${DATABASES}
    depends_on: [db]
    command:
      - sh
      - -c
      - psql -h db -U postgres app -c "create table facts as select '$$(grep -c ':' /proc/net/dev) $$(id -u) $$(grep -c 'CapBnd:.0*$$' /proc/self/status)'::text"
  cache:
    image: ${DATABASES}
    command: redis-server --port 80 --dir /tmp --enable-debug-command yes
    depends_on: { migrate: { condition: service_completed_successfully } }
`;

/** Gives the run's id. */
export async function servicesAnswerAndAreSealed(options: RunOptions): Promise<string> {
  const user = project({ "compose.yaml": COMPOSE });
  const given = user.options({ ...options, compose: join(user.dir, "compose.yaml") });
  const box = await openWorkspace({ path: user.dir, image: DATABASES, env: { POSTGRES_PASSWORD: "x" } }, given);
  const sh = async (script: string) => {
    const { stdout, stderr } = await box.exec(["sh", "-c", script]);
    return (stdout + stderr).trim();
  };
  const sql = (query: string, at = "-h db") => sh(`psql ${at} -U postgres app -Atc "${query}"`);
  const warnings = () => user.eventsOf("warning").map(({ message }) => message);
  try {
    // The migration ran at first try. It had no more interfaces than the command, the worker's user and no capability.
    const facts = `${await sh("grep -c : /proc/net/dev")} 65532 1`;
    for (const at of ["-h db", "-h localhost", "-h localhost -p 5433"])
      expect(await sql("select * from facts", at)).toBe(facts);
    expect(await sql("copy (select 1) to '/tmp/written'")).toBe("COPY 1");
    expect(await sql("copy (select 1) to '/usr/written'")).toContain("Read-only file system");
    expect(await sql("select pg_ls_dir('/host')")).toContain("No such file");
    expect(await sh("psql -h db -U postgres -Atc \"select repeat('x', 5000000)\" | wc -c")).toBe("5000001");
    expect(warnings()).toContainEqual(expect.stringMatching(/the service app .*db.privileged.*db.volumes \/,/));

    expect(await sh("echo PING | nc cache 80")).toBe("+PONG");
    await sh("echo SHUTDOWN NOSAVE | nc cache 80");
    await expect.poll(warnings).toContainEqual(expect.stringMatching(/The service cache exited with code 0.*bye bye/));
    expect(await sql("select 1")).toBe("1");
  } finally {
    await box.close();
  }
  expect(warnings().join()).not.toMatch(/The service (db|migrate)/);
  return box.runId;
}
