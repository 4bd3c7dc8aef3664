export type RegistryKind = "npm" | "pypi" | "go" | "cargo" | "maven";

/** The loopback port inside a container at which the lead stands in for the user's registries. */
export const MIRROR_PORT = 47_390;

export function mirrorUrl(kind: RegistryKind): string {
  return `http://127.0.0.1:${MIRROR_PORT}/${kind}/`;
}
