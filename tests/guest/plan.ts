// What the guest checks, and the line by which it tells the host over the serial console.

/** How each engine is made the only one to be found, and its checks started. $CHECKS is the command that runs them. */
export const ENGINES: Record<string, string> = {
  docker: "systemctl start docker; $CHECKS docker; systemctl stop docker.socket docker containerd",
  podman: "systemctl start podman.socket; $CHECKS podman; systemctl stop podman.socket podman",
  // No socket is started, so porthole starts a service of its own, as it does after `porthole setup`.
  "podman-rootless": `loginctl enable-linger tester; su --login tester --command "$CHECKS podman-rootless"`,
};

export const CHECKS = [
  "the isolation doctor",
  "exec with files out",
  "signals, and a process left running",
  "a watched command",
  "an allowed host",
  "a memory kill",
  "a scripted triage",
  "a lasting workspace",
  "an install",
  "a service",
] as const;

export type Check = (typeof CHECKS)[number];

export function reportLine(engine: string, check: Check, passed: boolean): string {
  return `${passed ? "passed" : "FAILED"} on ${engine}: ${check}`;
}
