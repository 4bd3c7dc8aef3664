// The certificate authorities that the user trusts beside the public ones, as a company's network needs.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";

/** Each names a bundle, for one tool or another. */
export const BUNDLE_VARIABLES: readonly string[] = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
];

/** Where distributions keep theirs, which holds what an administrator has added. */
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** Node's own, the system's, and those of the bundles that are named. A private key in a bundle is never among them. */
export async function trustedAuthorities(env: NodeJS.ProcessEnv, more: readonly string[] = []): Promise<string[]> {
  const { rootCertificates } = await import("node:tls");
  const named = BUNDLE_VARIABLES.map((name) => env[name]);
  const bundles = [...new Set([...named, SYSTEM_BUNDLES.find(existsSync)])].map(bundleAt);
  const found = [...rootCertificates, ...bundles, ...more].flatMap(
    (text) => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
  );
  return [...new Map(found.map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

/** Empty if there is no such file. */
export function bundleAt(path: string | undefined): string {
  return path && statSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
}

/** Whether a bundle is named, or an administrator has added to the system's. */
export function hasOwnAuthorities(env: NodeJS.ProcessEnv): boolean {
  const added = ["/usr/local/share/ca-certificates", "/etc/pki/ca-trust/source/anchors"].filter(existsSync);
  return BUNDLE_VARIABLES.some((name) => env[name]) || added.some((folder) => readdirSync(folder).length > 0);
}
