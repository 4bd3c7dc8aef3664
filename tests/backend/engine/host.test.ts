import { spawnSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { byBind } from "../../../src/backend/engine/delivery.js";
import { workerImageTag } from "../../../src/backend/engine/recipe.js";
import { writeFiles } from "../../../src/backend/engine/staging.js";
import { fateOf, ownerId } from "../../../src/host/owner.js";
import { makeFolder } from "../../../src/host/staging.js";
import { file, scratch } from "./harness.js";

test("staged files are readable inside a private parent, whatever the umask", () => {
  const umask = process.umask(0o077);
  onTestFinished(() => void process.umask(umask));
  const folder = makeFolder(join(scratch(), "staging"), "owner");
  writeFiles(folder, [file("a/b/c.log", ""), file("a/run", "", true)]);
  const modes = ["..", ".", "a/b", "a/b/c.log", "a/run"].map((name) => statSync(join(folder, name)).mode & 0o777);
  expect(modes).toEqual([0o700, 0o755, 0o755, 0o644, 0o755]);
});

test.each(["", "..", "../a", "a/../b", "/a", "a//b", "./a", "a\\b", "a b", "a\n"])("%j is no staged name", (name) => {
  const folder = scratch();
  expect(() => writeFiles(folder, [file("good", ""), file(name, "")])).toThrow(/cannot name a staged file/);
  expect(readdirSync(folder)).toEqual([]);
});

test("a staging folder that cannot be made is a clear error", () => {
  const blocker = join(scratch(), "file");
  writeFileSync(blocker, "");
  expect(() => makeFolder(join(blocker, "staging"), "owner")).toThrow(/Cannot stage files/);
});

test("under SELinux the staged copy is relabelled for its one container", () => {
  const engine = {
    brand: "Podman",
    address: { url: "unix:///s" },
    info: { SecurityOptions: ["name=selinux"] },
  } as const;
  expect(byBind(engine, "/a")?.mount).toEqual({ Binds: ["/a:/slice:ro,Z"] });
  expect(byBind(engine, "/a:b")).toBeUndefined();
});

test("an owner is dead only on evidence", () => {
  const self = ownerId();
  const changed = (field: number, value: unknown) => self.split("-").with(field, String(value)).join("-");
  expect(fateOf(self, self)).toBe("alive");
  expect(fateOf(changed(3, spawnSync("true").pid), self)).toBe("dead");
  expect(fateOf(changed(4, 1), self)).toBe(process.platform === "linux" ? "dead" : "alive");
  expect(fateOf(changed(1, "earlier"), self)).toBe("dead");
  for (const owner of [changed(0, "other"), changed(2, "other"), changed(3, 0), "", "junk"]) {
    expect(fateOf(owner, self)).toBe("unknown");
  }
});

test("the image's tag follows the worker and the variant", () => {
  const bundle = join(scratch(), "worker.cjs");
  const tagWith = (text: string, variant?: string) => {
    writeFileSync(bundle, text);
    return workerImageTag(variant, { bundle });
  };
  expect(tagWith("a")).toBe(tagWith("a"));
  expect(new Set([tagWith("a"), tagWith("b"), tagWith("a", "toolchain")]).size).toBe(3);
});
