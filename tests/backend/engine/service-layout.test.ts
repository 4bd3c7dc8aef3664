import type { Header } from "tar-stream";
import { expect, it } from "vitest";
import { refitted, ServiceLayout } from "../../../src/backend/engine/service-layout.js";

const entry = (name: string, more: Partial<Header> = {}) =>
  ({ name, type: name.endsWith("/") ? "directory" : "file", uid: 0, mode: 0o755, size: 0, ...more }) as Header;

function layoutOf(entries: Header[], intent = {}) {
  const layout = new ServiceLayout({ user: "app", volumes: [], directory: "/", ...intent });
  for (const one of entries) layout.survey(one);
  return layout;
}
const moved = (layout: ServiceLayout) => Object.keys(layout.writable()).slice(2);

it("moves the outermost folders that the service may write to, and its volumes", () => {
  const entries = [
    ...["etc/", "home/", "tmp/", "etc/app/", "var/lib/db/", "var/lib/db/data/"].map((name) =>
      entry(name, { uid: 999 }),
    ),
    entry("usr/share/"),
    entry("var/run", { type: "symlink", linkname: "../run" }),
  ];
  const layout = layoutOf(entries, { volumes: ["/var/lib/db/data", "/var/run/db", "/absent", "/porthole/lib", "/"] });
  expect(moved(layout)).toEqual(["/absent", "/etc/app", "/var/lib/db"]);
});

it("moves only the data of a folder that holds a whole program", () => {
  const folders = ["opt/search/", "opt/search/lib/", "opt/search/data/"].map((name) => entry(name, { mode: 0o775 }));
  expect(moved(layoutOf([...folders, entry("opt/search/jdk", { size: 2 ** 30 })]))).toEqual(["/opt/search/data"]);
});

it("gives the worker's id to the image's user, or else to the owner of its volume", () => {
  const passwd = "root:x:0:0::/root:/bin/sh\napp:x:5:5::/app:/bin/sh\ndb:x:999:999::/db:/bin/sh\n";
  const first = (intent) =>
    layoutOf([entry("db/", { uid: 999 })], intent)
      .accounts("passwd", passwd, passwd)
      .split("\n")[0];
  expect(first({ user: "5:5" })).toBe("app:x:65532:65532::/app:/bin/sh");
  expect(first({ user: "", volumes: ["/db"] })).toBe("db:x:65532:65532::/db:/bin/sh");
  expect(first({ user: "root" })).toBe("service:x:65532:65532::/tmp:/bin/sh");
});

it("keeps links true, drops set-id bits and devices, and lets nothing into porthole's own folder", () => {
  const refit = (name: string, more?: Partial<Header>) => refitted(entry(name, more), { "/db": "/tmp/.service/db" });
  expect(refit("db/conf", { type: "symlink", linkname: "../etc/db" })).toMatchObject({
    name: ".service/seeds/db/conf",
    linkname: "/etc/db",
  });
  expect(refit("srv/a", { type: "link", linkname: "db/a" })).toMatchObject({ linkname: ".service/seeds/db/a" });
  expect(refit("bin/su", { mode: 0o4755 })).toMatchObject({ mode: 0o755, uid: 0 });
  expect(refit("start.sh", { mode: 0o700 })).toMatchObject({ uid: 65_532 });
  expect(refit("disk", { type: "block-device" })).toBeUndefined();
  expect(refit("a/../porthole/worker.cjs")).toBeUndefined();
});
