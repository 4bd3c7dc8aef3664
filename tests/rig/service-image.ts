// An image with this machine's Postgres and Redis, laid out and started as the official Postgres image is.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../src/backend/engine/build.js";
import { discover } from "../../src/backend/engine/discover.js";
import type { TestEngine } from "./engines.js";

export const DATABASES = "localhost/porthole-test-databases:1";

/** Debian's redis-tools has the server under this name, and starts nothing. */
const REDIS = "/usr/bin/redis-check-rdb";
const POSTGRES = "/usr/lib/postgresql";

/** In CI their lack fails the tests. */
export const hasDatabases = Boolean(process.env.CI) || [REDIS, POSTGRES, "/bin/busybox"].every(existsSync);

/** The temporary server listens on loopback, as it does in older images, and the database is made last. */
const ENTRY_POINT = `#!/bin/sh
set -e
[ "$1" = postgres ] || exec "$@"
[ -n "$POSTGRES_PASSWORD" ] || { echo "Error: superuser password is not specified." >&2; exit 1; }
chmod 700 "$PGDATA"
initdb --no-sync --no-locale --auth=trust >/dev/null
pg_ctl --wait --silent start -o "-c listen_addresses=127.0.0.1"
sleep 1
psql --quiet --command "create database app"
pg_ctl --wait --silent stop
exec "$@" -c "listen_addresses=*"
`;

const containerfile = (bin: string) => `FROM scratch
COPY root /
COPY --chown=999:999 empty /var/lib/postgresql/data
COPY --chown=999:999 empty /run/postgresql
RUN ["/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin; ln -s /run /var/run"]
ENV PATH=${bin}:/usr/bin:/bin PGDATA=/var/lib/postgresql/data
VOLUME /var/lib/postgresql/data
EXPOSE 5432
ENTRYPOINT ["/bin/entry-point"]
CMD ["postgres"]`;

export async function buildDatabases({ env }: Pick<TestEngine, "env">): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "porthole-test-"));
  const add = (path: string, as = path) =>
    cpSync(path, join(folder, "root", as), { dereference: true, recursive: true });
  const engine = await discover({ env, platform: process.platform, root: "/" });
  try {
    const [version] = readdirSync(POSTGRES);
    const bin = `${POSTGRES}/${version}/bin`;
    const programs = [
      ...["postgres", "initdb", "pg_ctl", "psql", "pg_isready"].map((name) => `${bin}/${name}`),
      ...["plpgsql", "dict_snowball"].map((name) => `${POSTGRES}/${version}/lib/${name}.so`),
    ];
    const libraries = execFileSync("ldd", [...programs, REDIS], { encoding: "utf8" }).match(/\/\S+(?= \(0x)/g);
    const data = [`/usr/share/postgresql/${version}`, "/usr/share/zoneinfo/UTC"];
    for (const path of new Set([...programs, ...libraries, "/bin/busybox"])) add(path);
    for (const path of data)
      cpSync(path, join(folder, "root", path), {
        recursive: true,
        dereference: true,
        filter: (one) => existsSync(one) && !one.endsWith("/man"),
      });
    add(REDIS, "/usr/bin/redis-server");
    for (const name of ["empty", "root/etc"]) mkdirSync(join(folder, name));
    writeFileSync(
      join(folder, "root/etc/passwd"),
      "root:x:0:0::/root:/bin/sh\npostgres:x:999:999::/var/lib/postgresql:/bin/sh\n",
    );
    writeFileSync(join(folder, "root/bin/entry-point"), ENTRY_POINT, { mode: 0o755 });
    writeFileSync(join(folder, "Containerfile"), containerfile(bin));
    await build(engine, { folder, containerfile: "Containerfile", tag: DATABASES }, new AbortController().signal);
  } finally {
    rmSync(folder, { recursive: true });
    await engine.close();
  }
}
