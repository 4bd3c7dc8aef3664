import { join } from "node:path";
import type { Protocol } from "./registry.js";
import { configFolders, netrcOf, readSettings } from "./settings-files.js";

export const go: Protocol = {
  registries: (env) => {
    const files = env.GOENV ? [env.GOENV] : configFolders(env).map((folder) => join(folder, "go/env"));
    const stored = files.map((path) => readSettings(path, (text) => /^GOPROXY=(.*)/m.exec(text)?.[1])).find(Boolean);
    const list = env.GOPROXY || stored;
    const urls = list ? list.split(/[,|]/).filter((entry) => !/^(direct|off|file:.*|)$/.test(entry)) : [undefined];
    return urls.map((url) => ({ url, authorization: netrcOf(env) }));
  },
  publicUrl: async () => "https://proxy.golang.org/",
  // go.sum holds the hashes. The database of sums is another host, which knows no private module.
  settings: (urls) => ({ env: { GOPROXY: urls.join(",") || "off", GOSUMDB: "off" } }),
};
