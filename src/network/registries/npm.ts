import { dirname, join } from "node:path";
import { parse } from "ini";
import { bundleAt } from "../authorities.js";
import { basic, type Protocol, publicAddressOf, type Registry } from "./registry.js";
import { configFolders, inHome, readSettings } from "./settings-files.js";

type Settings = Record<string, unknown>;

/** Every registry serves a package's files as NAME/-/NAME-VERSION.tgz. */
const TARBALL = /https?:\/\/[^\s"']{1,500}?\/((?:@[\w.~-]+(?:\/|%2f))?[\w.~-]+\/-\/[^\s"'#?]{1,300}\.tgz)/gi;

export const npm: Protocol = {
  registries,
  publicUrl: async () => new URL("/", await publicAddressOf("pkg:npm/a@1.0.0")).href,
  route: (path, all) => {
    const plain = decodeURIComponent(path);
    // Under /-/ lie the user's account and tokens.
    if (plain.startsWith("-/") && !plain.endsWith(".tgz")) return undefined;
    const scope = /(?:^|\/)(@[^/]+)/.exec(plain)?.[1];
    return [
      Math.max(
        0,
        all.findIndex((registry) => scope && registry.scope === scope),
      ),
      path,
    ];
  },
  index: {
    paths: /^(@[^/]+\/)?[^/]+(?<!\.tgz)(\/[^/]+(?<!\.tgz))?$/,
    rewrite: (body, link) =>
      body.replace(/"tarball": ?"([^"]+)"/g, (_all, url: string) => `"tarball":"${link(url.replaceAll("\\/", "/"))}"`),
  },
  settings: ([url = ""]) => ({
    env: {
      npm_config_registry: url,
      npm_config_audit: "false",
      npm_config_fund: "false",
      npm_config_update_notifier: "false",
      YARN_NPM_REGISTRY_SERVER: url.replace(/\/$/, ""),
      YARN_UNSAFE_HTTP_WHITELIST: "127.0.0.1",
      // Yarn 2 and later heed no NO_PROXY.
      YARN_HTTP_PROXY: "",
      COREPACK_NPM_REGISTRY: url.replace(/\/$/, ""),
    },
  }),
  // A lock's hashes say which file is meant, whoever's registry it was made with.
  repin: (text, url) => text.replace(TARBALL, `${url}$1`),
};

function registries(env: NodeJS.ProcessEnv): Registry[] {
  const settings = settingsOf(env);
  const text = (name: string) => (settings[name] ? [settings[name]].flat().join("\n") : undefined);
  const proxy = text("https-proxy") ?? text("proxy");
  const shared: Registry = {
    authorization: (url) => authorizationFor(url, text),
    authorities: `${bundleAt(text("cafile"))}\n${text("ca")?.replaceAll("\\n", "\n") ?? ""}`,
    isUnverified: String(settings["strict-ssl"]) === "false",
    proxyEnv: {
      ...(proxy && { http_proxy: proxy, https_proxy: proxy }),
      ...(text("noproxy") && { no_proxy: text("noproxy") }),
    },
  };
  const scopes = Object.keys(settings).flatMap((name) => /^(@.+):registry$/.exec(name)?.[1] ?? []);
  return [
    { ...shared, url: text("registry") },
    ...scopes.map((scope) => ({ ...shared, scope, url: text(`${scope}:registry`) })),
  ];
}

/** npm's order: its variables, then the user's file, then the machine's. pnpm's and Yarn's come last. */
function settingsOf(env: NodeJS.ProcessEnv): Settings {
  const variables: Settings = {};
  for (const [variable, value] of Object.entries(env)) {
    const [, name] = /^npm_config_(.+)/i.exec(variable) ?? [];
    if (name && value) variables[name.startsWith("//") ? name : name.replace(/(?!^)_/g, "-").toLowerCase()] = value;
  }
  const expand = (text: string) => text.replace(/\$\{(\w+)\??\}/g, (_all, name) => env[name] ?? "");
  const file = (path: unknown): Settings => readSettings(String(path), (text) => parse(expand(text)));
  const own = { ...file(variables.userconfig ?? inHome(env, ".npmrc")), ...variables };
  const prefix = own.prefix ?? env.PREFIX ?? dirname(dirname(process.execPath));
  const ofYarn = (name: string, pattern: RegExp) => readSettings(inHome(env, name), (text) => pattern.exec(text)?.[1]);
  return {
    registry:
      env.YARN_NPM_REGISTRY_SERVER ||
      env.YARN_REGISTRY ||
      ofYarn(".yarnrc.yml", /^npmRegistryServer: *["']?([^\s"']+)/m) ||
      ofYarn(".yarnrc", /^registry +"?([^\s"]+)/m),
    ...Object.assign({}, ...configFolders(env).map((folder) => file(join(folder, "pnpm/rc")))),
    ...file(own.globalconfig ?? join(String(prefix), "etc/npmrc")),
    ...own,
  };
}

/** The login of the longest `//host/path/:` that the address starts with. */
function authorizationFor({ host, pathname }: URL, text: (name: string) => string | undefined): string | undefined {
  for (let prefix = `//${host}${pathname}`; prefix !== "//"; prefix = prefix.replace(/([^/]+|\/)$/, "")) {
    const [token, pair, username, password] = ["_authToken", "_auth", "username", "_password"].map((name) =>
      text(`${prefix}:${name}`),
    );
    if (token) return `Bearer ${token}`;
    if (pair) return `Basic ${pair}`;
    if (username && password) return basic(username, Buffer.from(password, "base64").toString());
  }
  return undefined;
}
