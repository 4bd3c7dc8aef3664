import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import querystring from "node:querystring";
import { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";

/** Where an engine may be listening. */
export interface Address {
  /** As in DOCKER_HOST. */
  url: string;
  /** `folder` may hold ca.pem, cert.pem and key.pem. */
  tls?: { folder: string; verify: boolean };
  /** Whose `system dial-stdio` carries an ssh:// connection. */
  program?: "docker" | "podman";
}

/** The socket or named pipe, for an address on this machine. */
export function socketPath({ url }: Address): string | undefined {
  return /^(?:unix|npipe):\/\/(.+)/.exec(url)?.[1];
}

/** Gives a function that opens a connection. It throws for an address that cannot be used. */
export function dialer(address: Address, env: NodeJS.ProcessEnv): () => Duplex {
  const path = socketPath(address);
  if (path) return () => connect(path);

  const text = address.url.includes("://") ? address.url : `tcp://${address.url}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || !/^(tcp|https?|ssh):$/.test(url.protocol)) {
    throw new Error("not a unix://, npipe://, tcp:// or ssh:// address");
  }
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (url.protocol === "ssh:") return () => overSsh(host, url, address, env);

  const secure = address.tls !== undefined || url.protocol === "https:";
  const port = Number(url.port || ({ "http:": 80, "https:": 443 }[url.protocol] ?? (secure ? 2376 : 2375)));
  if (!secure) return () => connect({ host, port, noDelay: true });
  const [ca, cert, key] = ["ca.pem", "cert.pem", "key.pem"].map((name) => {
    const file = address.tls && join(address.tls.folder, name);
    return file && existsSync(file) ? readFileSync(file) : undefined;
  });
  return () => connectTls({ host, port, ca, cert, key, rejectUnauthorized: address.tls?.verify ?? true }).setNoDelay();
}

/** The system's ssh, as the engines' own clients use it, so that the user's configuration and known hosts apply. */
function overSsh(host: string, url: URL, { program = "docker" }: Address, env: NodeJS.ProcessEnv): Duplex {
  const identity = program === "podman" && env.CONTAINER_SSHKEY;
  const socket = url.pathname.length > 1 && `unix://${url.pathname}`.replaceAll("'", "%27");
  const child = spawn(
    "ssh",
    [
      "-T",
      "-o",
      "BatchMode=yes",
      ...(url.username ? ["-l", querystring.unescape(url.username)] : []),
      ...(url.port ? ["-p", url.port] : []),
      ...(identity ? ["-i", identity] : []),
      "--",
      host,
      program,
      ...(socket ? [program === "podman" ? "--url" : "--host", `'${socket}'`] : []),
      "system",
      "dial-stdio",
    ],
    // Its own process group: Ctrl-C must leave the lead a way to remove its containers.
    { env, detached: process.platform !== "win32" },
  );
  const stream = new Duplex({
    read: () => child.stdout.resume(),
    write: (chunk, _encoding, done) => child.stdin.write(chunk, () => done()),
    final: (done) => child.stdin.end(() => done()),
    destroy(error, done) {
      child.kill();
      for (const pipe of child.stdio) pipe?.destroy();
      done(error);
    },
  });
  let said = "";
  child.stdin.on("error", () => {});
  child.stdout.on("data", (chunk) => stream.push(chunk) || child.stdout.pause());
  child.stderr.on("data", (chunk) => {
    said = `${said}${chunk}`.slice(-500);
  });
  child.on("error", (error) => stream.destroy(new Error(`ssh could not be run (${error.message})`)));
  child.on("close", (code) => (code ? stream.destroy(new Error(said.trim() || "ssh failed")) : stream.push(null)));
  // Node's HTTP agent calls these on every socket that it keeps.
  const self = () => stream;
  return Object.assign(stream, { ref: self, unref: self, setKeepAlive: self, setNoDelay: self, setTimeout: self });
}
