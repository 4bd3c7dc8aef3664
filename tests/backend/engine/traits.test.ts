import { expect, test } from "vitest";
import { requireUsable, stacksAppArmor } from "../../../src/backend/engine/traits.js";

const docker =
  (DockerRootDir: string, ...SecurityOptions: string[]) =>
  () =>
    requireUsable(
      { address: { url: "unix:///none" }, brand: "Docker", info: { DockerRootDir, SecurityOptions } },
      undefined,
    );

test("Docker is refused only as a snap under AppArmor", () => {
  const snap = "/var/snap/docker/common/var-lib-docker";
  expect(docker(snap, "name=apparmor")).toThrow(/is a snap.*no-new-privileges/);
  expect(docker(snap, "name=seccomp,profile=builtin")).not.toThrow();
  expect(docker("/var/lib/docker", "name=apparmor")).not.toThrow();
});

test.each([
  ["crun", undefined, "name=apparmor", true],
  ["runc", "fast", "name=apparmor", true],
  ["runc", undefined, "name=apparmor", false],
  ["crun", undefined, "name=selinux", false],
])("with %s as the default, %s chosen and %s, profiles stack: %s", (DefaultRuntime, chosen, option, stacks) => {
  const info = { DefaultRuntime, Runtimes: { fast: { path: "/usr/bin/crun" } }, SecurityOptions: [option] };
  expect(stacksAppArmor({ address: { url: "unix:///none" }, brand: "Docker", info }, chosen)).toBe(stacks);
});
