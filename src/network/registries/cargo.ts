import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { bundleAt } from "../authorities.js";
import type { Protocol } from "./registry.js";
import { inHome, readSettings } from "./settings-files.js";

const tables = z.record(z.string(), z.record(z.string(), z.coerce.string())).default({});
const settings = z.object({
  source: tables,
  registries: tables,
  http: z.object({ cainfo: z.string().optional(), proxy: z.string().optional() }).default({}),
});

export const cargo: Protocol = {
  registries: (env) => {
    const read = (name: string) =>
      readSettings(join(env.CARGO_HOME || inHome(env, ".cargo"), name), (text) => settings.parse(parseToml(text)));
    const [{ source, registries, http }, credentials] = [read("config.toml"), read("credentials.toml")];
    const name = source["crates-io"]?.["replace-with"] ?? "";
    const variable = `CARGO_REGISTRIES_${name.replaceAll("-", "_").toUpperCase()}`;
    const index = source[name]?.registry ?? env[`${variable}_INDEX`] ?? registries[name]?.index;
    const token = env[`${variable}_TOKEN`] ?? credentials.registries[name]?.token;
    const url = index?.replace(/^sparse\+/, "");
    return [
      {
        url,
        authorization: ({ origin }) => (url && URL.canParse(url) && new URL(url).origin === origin ? token : undefined),
        authorities: bundleAt(http.cainfo),
        proxyEnv: http.proxy ? { http_proxy: http.proxy, https_proxy: http.proxy } : {},
      },
    ];
  },
  publicUrl: async () => "https://index.crates.io/",
  index: {
    paths: /^config\.json$/,
    rewrite: (body, link) => {
      const { dl } = z.object({ dl: z.string() }).parse(JSON.parse(body));
      const template = dl.includes("{") ? dl : `${dl.replace(/\/$/, "")}/{crate}/{version}/download`;
      const cut = template.lastIndexOf("/", template.indexOf("{")) + 1;
      return JSON.stringify({ dl: link(template.slice(0, cut)) + template.slice(cut) });
    },
  },
  settings: ([url]) => ({
    files: {
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "porthole"\n[source.porthole]\nregistry = "sparse+${url}"\n`,
    },
  }),
};
