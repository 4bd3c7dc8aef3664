import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { readIni } from "../../host/ini.js";
import { bundleAt } from "../authorities.js";
import { type Protocol, publicAddressOf, type Registry } from "./registry.js";
import { configFolders, inHome, netrcOf, readSettings } from "./settings-files.js";

const uvSettings = z.object({
  "index-url": z.string().optional(),
  index: z.array(z.object({ url: z.string(), default: z.boolean().optional() })).default([]),
});

export const pypi: Protocol = {
  registries,
  publicUrl: async () => new URL("..", await publicAddressOf("pkg:pypi/a@1")).href,
  index: {
    paths: /^[^/]+\/$/,
    accept: "text/html",
    rewrite: (body, link) =>
      body.replace(/\bhref=(?:"([^"]*)"|'([^']*)'|([^\s>]+))/gi, (_all, ...forms: (string | undefined)[]) => {
        const address = (forms[0] ?? forms[1] ?? forms[2] ?? "").replaceAll("&amp;", "&").replaceAll("&#43;", "+");
        return `href="${link(address)}"`;
      }),
  },
  settings: ([url = "", ...more]) => ({
    env: {
      PIP_INDEX_URL: url,
      PIP_NO_INPUT: "1",
      PIP_NO_CACHE_DIR: "1",
      UV_DEFAULT_INDEX: url,
      ...(more.length > 0 && { PIP_EXTRA_INDEX_URL: more.join(" "), UV_INDEX: more.join(" ") }),
    },
  }),
  repin: (text) => text.replace(/^(-i|--index-url)[ =].*/gm, ""),
};

function registries(env: NodeJS.ProcessEnv): Registry[] {
  const files = pipFiles(env).map((path) => readSettings(path, readIni));
  const sections = ["install", "global"].flatMap((title) => files.map((file) => file.get(title)));
  const setting = (name: string) =>
    env[`PIP_${name.replaceAll("-", "_").toUpperCase()}`] ||
    sections.map((section) => section?.get(name) ?? section?.get(name.replaceAll("-", "_"))).find(Boolean);
  const words = (name: string) => setting(name)?.trim().split(/\s+/) ?? [];

  const url = env.PIP_INDEX_URL || env.UV_DEFAULT_INDEX || env.UV_INDEX_URL || setting("index-url") || uvIndex(env);
  const proxy = setting("proxy");
  const shared = {
    authorization: netrcOf(env),
    authorities: bundleAt(setting("cert")),
    proxyEnv: proxy ? { http_proxy: proxy, https_proxy: proxy } : {},
  };
  const isTrusted = (url = "") =>
    URL.canParse(url) &&
    words("trusted-host").some((name) => [new URL(url).host, new URL(url).hostname].includes(name));
  // A folder of this machine is nothing that a container could be shown.
  return [url, ...words("extra-index-url").filter((extra) => /^https?:/.test(extra))].map((url) => ({
    ...shared,
    url,
    isUnverified: isTrusted(url),
  }));
}

/** The one that counts most comes first. */
function pipFiles(env: NodeJS.ProcessEnv): string[] {
  if (env.PIP_CONFIG_FILE === "/dev/null") return [];
  const folders = [
    ...configFolders(env).map((folder) => join(folder, "pip")),
    inHome(env, ".pip"),
    "/etc",
    ...(env.XDG_CONFIG_DIRS || "/etc/xdg").split(":").map((folder) => join(folder, "pip")),
  ];
  const name = process.platform === "win32" ? "pip.ini" : "pip.conf";
  return [...(env.PIP_CONFIG_FILE ? [env.PIP_CONFIG_FILE] : []), ...folders.map((folder) => join(folder, name))];
}

function uvIndex(env: NodeJS.ProcessEnv): string | undefined {
  return configFolders(env)
    .map((folder) => readSettings(join(folder, "uv/uv.toml"), (text) => uvSettings.parse(parseToml(text))))
    .map((settings) => settings.index.find((index) => index.default)?.url ?? settings["index-url"])
    .find(Boolean);
}
