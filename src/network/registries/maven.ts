import { SaxesParser } from "saxes";
import { basic, type Protocol } from "./registry.js";
import { inHome, readSettings } from "./settings-files.js";

export const maven: Protocol = {
  registries: (env) => {
    const elements = readSettings(inHome(env, ".m2/settings.xml"), (text) => elementsOf(text, env));
    const all = (name: string) => elements.filter((element) => element.name === name).map(({ fields }) => fields);
    const mirror = all("mirror").find(({ mirrorOf = "" }) => standsForCentral(mirrorOf));
    const { username, password } = all("server").find(({ id }) => id === mirror?.id) ?? {};
    const isMirror = ({ origin }: URL) =>
      mirror?.url && URL.canParse(mirror.url) && new URL(mirror.url).origin === origin;
    return [
      { url: mirror?.url, authorization: (url) => (username && isMirror(url) ? basic(username, password) : undefined) },
    ];
  },
  publicUrl: async () => "https://repo.maven.apache.org/maven2/",
  settings: ([url]) => ({
    files: {
      ".m2/settings.xml": `<settings><mirrors><mirror><id>porthole</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors></settings>\n`,
    },
  }),
};

function standsForCentral(mirrorOf: string): boolean {
  const names = mirrorOf.split(",").map((name) => name.trim());
  return !names.includes("!central") && ["central", "*", "external:*"].some((name) => names.includes(name));
}

interface Element {
  name: string;
  /** The text of each child. */
  fields: Record<string, string | undefined>;
}

function elementsOf(xml: string, env: NodeJS.ProcessEnv): Element[] {
  const [open, closed]: [Element[], Element[]] = [[], []];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => open.push({ name, fields: {} }));
  parser.on("text", (text) => {
    const [parent, child] = open.slice(-2);
    if (parent && child)
      parent.fields[child.name] = text.trim().replace(/\$\{env\.(\w+)\}/g, (_all, name) => env[name] ?? "");
  });
  parser.on("closetag", () => closed.push(...open.splice(-1)));
  parser.write(xml);
  return closed;
}
