// How programs are told of the proxy on their container's loopback.
import { PROXY_PORT } from "../contract/protocol.js";

const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

/** The usual variables. `direct` names the hosts that are reached without the proxy. */
export function proxyVariables(direct: readonly string[]): Record<string, string> {
  const settings = Object.entries({ HTTP_PROXY: PROXY, HTTPS_PROXY: PROXY, NO_PROXY: direct.join() });
  return Object.fromEntries(settings.flatMap(([name, value]) => [name, name.toLowerCase()].map((key) => [key, value])));
}

/** For the programs that heed none of those: Node's own `fetch`, Yarn 2 and later, Maven and Gradle. */
export function stubbornProxyVariables(direct: readonly string[]): Record<string, string> {
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${PROXY_PORT}`),
    // Java leaves out the loopback by itself, unless it is given a list.
    ...(direct.length === 0 ? ["-Dhttp.nonProxyHosts="] : []),
  ].join(" ");
  return {
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: PROXY,
    YARN_HTTPS_PROXY: PROXY,
    MAVEN_OPTS: `${java} -Daether.connector.http.useSystemProperties=true`,
    GRADLE_OPTS: java,
  };
}
