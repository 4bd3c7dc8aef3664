export type RegistryKind = "npm" | "pypi" | "go" | "cargo" | "maven";

/** One of the user's registries, as their package manager would reach it. */
export interface Registry {
  /** Its base address, which may hold a login. Absent for the public registry of its kind. */
  url?: string;
  /** The npm scope that it serves. */
  scope?: string;
  /** The value of the Authorization header for an address, if the user has one. */
  authorization?(url: URL): string | undefined;
  /** More certificate authorities, as PEM. */
  authorities?: string;
  /** Set if the user has turned off the check of its certificate. */
  isUnverified?: boolean;
  /** Proxy variables that the package manager's own settings give. */
  proxyEnv?: NodeJS.ProcessEnv;
}

/** The loopback port inside a container at which the lead stands in for the user's registries. */
export const MIRROR_PORT = 47_390;

export const MIRROR: string = `http://127.0.0.1:${MIRROR_PORT}`;

/** All that porthole knows of one kind of registry. */
export interface Protocol {
  /** From the user's own variables and files. No file of a project is read, so none can open a host. */
  registries(env: NodeJS.ProcessEnv): Registry[];
  publicUrl(): Promise<string>;
  /** Which registry a path under the mirror's folder is for, and the path there. By default, its number comes first. */
  route?(path: string, registries: readonly Registry[]): [index: number, path: string] | undefined;
  /** The answers that hold addresses, which must lead back to the mirror. */
  index?: {
    paths: RegExp;
    /** The one format to ask for. */
    accept?: string;
    /** `link` takes an address as it is written, and gives the mirror's for it. */
    rewrite(body: string, link: (address: string) => string): string;
  };
  /** What points the package managers at the mirror. `urls` has one for each registry. Files lie in the home folder. */
  settings(urls: string[]): { env?: Record<string, string>; files?: Record<string, string> };
  /** Makes a project's lock or settings name the mirror, beyond where they name one of the user's registries. */
  repin?(text: string, url: string): string;
}

export function basic(username: string, password = ""): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** Where the public registry serves this package. A library knows, and keeps up with changes. */
export async function publicAddressOf(packageUrl: string): Promise<string> {
  const { PackageURL, UrlConverter } = await import("@socketregistry/packageurl-js");
  return String(UrlConverter.toDownloadUrl(PackageURL.fromString(packageUrl))?.url);
}
