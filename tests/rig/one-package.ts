// An npm registry on loopback with one package, and a project that needs it: the least that shows an install to work.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";

export const NEEDS_ONE_PACKAGE = {
  "package.json": JSON.stringify({ name: "app", version: "1.0.0", dependencies: { answer: "1.0.0" } }),
};

/** Prints 42 once the package is installed. */
export const USES_ONE_PACKAGE = ["node", "-p", "require('answer')"];

export async function onePackageRegistry() {
  const manifest = { name: "answer", version: "1.0.0" };
  const archive = pack();
  archive.entry({ name: "package/package.json" }, JSON.stringify(manifest));
  archive.entry({ name: "package/index.js" }, "module.exports = 42;");
  archive.finalize();
  const tarball = gzipSync(await buffer(archive));
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;

  const server = createServer(({ url: path }, response) => {
    if (path?.endsWith(".tgz")) return response.end(tarball);
    if (path !== "/answer") return response.writeHead(404).end();
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${url}answer/-/answer-1.0.0.tgz`, integrity } } };
    response.setHeader("content-type", "application/json");
    return response.end(JSON.stringify({ name: "answer", "dist-tags": { latest: "1.0.0" }, versions }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { env: { npm_config_registry: url }, close: () => void server.close() };
}
