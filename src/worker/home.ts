// An image's root is read-only here, so all that its package managers would write there is led into the home folder.
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { HOME, WORKSPACE } from "../contract/protocol.js";

const PROGRAM_FOLDERS = [".venv/bin", ".local/bin", "go/bin", ".cargo/bin", ".gem/bin"];

/** Those that the official images point into the root. */
const MOVED = { GOPATH: "go", CARGO_HOME: ".cargo", GEM_HOME: ".gem", BUNDLE_APP_CONFIG: ".bundle" };

/** Fills the home folder, and gives the environment of a workspace's commands. */
export function makeHome(image: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // Some backends cannot give the folder itself to the worker's user, and git refuses a repository that is another's.
  writeFileSync(`${HOME}/.gitconfig`, `[safe]\n\tdirectory = ${WORKSPACE}\n`);
  const folders = (image.PATH ?? "/usr/local/bin:/usr/bin:/bin").split(":");
  const find = (name: string) => folders.map((folder) => `${folder}/${name}`).find(existsSync);
  const [node, corepack] = [find("node"), find("corepack")];
  if (node) offerHeaders(`${dirname(dirname(realpathSync(node)))}/include`);
  // `corepack enable` writes beside the place where it finds itself.
  if (corepack) link(corepack, `${HOME}/.local/bin/corepack`);

  const moved = Object.entries(MOVED).filter(([name]) => image[name]);
  return {
    ...image,
    ...Object.fromEntries(moved.map(([name, folder]) => [name, `${HOME}/${folder}`])),
    // Its last colon stands for Ruby's own folders.
    ...(image.GEM_HOME && { GEM_PATH: `${image.GEM_PATH ?? image.GEM_HOME}:` }),
    ...(image.MAVEN_CONFIG && { MAVEN_CONFIG: "" }),
    ...(node && { npm_config_prefix: `${HOME}/.local` }),
    PATH: [...new Set([...PROGRAM_FOLDERS.map((folder) => `${HOME}/${folder}`), ...folders])].join(":"),
    HOME,
    USER: "worker",
    LOGNAME: "worker",
    TMPDIR: "/tmp",
  };
}

/** Puts Node's headers where node-gyp keeps those that it has downloaded. npm warns of the variable that would do this. */
function offerHeaders(include: string): void {
  const file = `${include}/node/node_version.h`;
  if (!existsSync(file)) return;
  const parts = readFileSync(file, "utf8").matchAll(/^#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)/gm);
  const folder = `${HOME}/.local/share/node-headers`;
  link(folder, `${HOME}/.cache/node-gyp/${[...parts].map(([, part]) => part).join(".")}`);
  link(include, `${folder}/include`);
  writeFileSync(`${folder}/installVersion`, "999\n");
}

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}
