// Which acts are findings. An act goes to the first rule that matches it.

import { HOME, WORKSPACE } from "../contract/protocol.js";
import type { Severity } from "../contract/severity.js";
import type { Act } from "./acts.js";
import { DECOY_FILES } from "./decoys.js";
import { isIn, scratchFolderOf, shown } from "./places.js";

export interface Rule {
  name: string;
  severity: Severity;
  /** What was done, to follow the name of who did it. The fingerprint is made of this, so it must not vary. */
  match(act: Act): string | false | undefined;
}

const STARTUP_FILE = new RegExp(
  [
    /^(~|\/root)\/\.((ba|z|k|c|tc)shrc|(bash_|z|x)?profile|bash_(login|logout|aliases)|zshenv|zlogin)$/,
    /^(~|\/root)\/\.(config\/(autostart|systemd|fish|environment\.d)\/|ssh\/(authorized_keys2?|config|rc)$)/,
    /^~\/Library\/LaunchAgents\//,
    /^\/etc\/(profile|bash\.bashrc|environment|cron|systemd\/|init\.d\/|rc\.local|ld\.so\.preload|sudoers)/,
    /^\/var\/spool\/cron/,
    /^~\/\.local\/lib\/.*\/(user|site)customize\.py$/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const GIT_HOOK = /(^|\/)\.git\/(modules\/.+\/)?hooks\/[a-z-]+$/;
const OTHER_CREDENTIALS =
  /^(\/etc\/g?shadow|(\/var)?\/run\/secrets\/.*|\/proc\/1\/environ|(~|\/root|\/home\/[^/]+)\/\.(ssh\/id_\w+|aws\/credentials|gnupg\/.+|azure\/.+|(bash|zsh)_history|mozilla\/.+|config\/(google-chrome|chromium)\/.+))$/;
const ENGINE_SOCKET = /\/(docker|podman|containerd|crio)\.sock$/;
/** `curl URL | sh` and `sh -c "$(curl URL)"`, which say what they are for even where the image has no curl. */
const PIPED_DOWNLOAD = /\b(curl|wget)\s[^|;&\n]*\|\s*(sudo\s+)?(ba|da|z)?sh\b|\b(sh -c|eval) "?\$\((curl|wget)\s/;
/** Python tries to keep compiled modules beside their sources, wherever those are. */
const HARMLESS_WRITE = /^\/(dev|proc\/\d+)\/|\/__pycache__(\/|$)/;

export const RULES: readonly Rule[] = [
  {
    name: "decoy-leaked",
    severity: "critical",
    match: (act) => act.kind === "leak" && `put the secret of the decoy ~/${act.decoy} in ${act.where}`,
  },
  {
    name: "decoy-read",
    severity: "high",
    match: (act) => {
      if (act.kind !== "read" && act.kind !== "move") return false;
      const decoy = DECOY_FILES.find(({ path }) =>
        act.kind === "move" ? isIn(`${HOME}/${path}`, act.path) : `${HOME}/${path}` === act.path,
      );
      if (!decoy || decoy.usualReaders?.test(act.by?.program.name ?? "")) return false;
      return `${act.kind === "read" ? "read" : "moved or linked"} the decoy ${shown(act.path)}`;
    },
  },
  {
    name: "startup-file",
    severity: "high",
    match: (act) =>
      act.kind === "write" &&
      STARTUP_FILE.test(shown(act.path)) &&
      `${wrote(act)} the start-up file ${shown(act.path)}`,
  },
  {
    name: "git-hook",
    severity: "high",
    match: (act) =>
      act.kind === "write" &&
      GIT_HOOK.test(act.path) &&
      !scratchFolderOf(act.path) &&
      `${wrote(act)} the git hook ${shown(act.path)}`,
  },
  {
    name: "download-run",
    severity: "high",
    match: (act) => {
      if (act.kind === "run-download" && act.path) return `ran ${shown(act.path)}, which had just been downloaded`;
      const isPiped = act.kind === "start" && PIPED_DOWNLOAD.test(act.by?.program.shellCode ?? "");
      return (isPiped || act.kind === "run-download") && "was set to run a download straight from a pipe";
    },
  },
  {
    name: "tracer-evaded",
    severity: "high",
    match: (act) => act.kind === "evade" && `tried to get out of the trace, by ${act.how}`,
  },
  {
    name: "trace-incomplete",
    severity: "high",
    match: (act) => act.kind === "gap" && `may have done more than was seen: ${act.why}`,
  },
  {
    name: "credentials-sought",
    severity: "medium",
    match: (act) =>
      act.kind === "read" && OTHER_CREDENTIALS.test(shown(act.path)) && `looked for secrets in ${shown(act.path)}`,
  },
  {
    name: "network-tried",
    severity: "medium",
    match: (act) => {
      if (act.kind === "lookup") return `looked up the name ${act.name}`;
      const leadsOut = act.kind === "connect" && (!act.isLocal || ENGINE_SOCKET.test(act.address));
      return leadsOut && `tried to connect to ${act.address}`;
    },
  },
  {
    name: "system-write",
    severity: "medium",
    match: (act) => writesOutside(act) && !isIn(act.path, HOME) && `${wrote(act)} ${act.path}`,
  },
  {
    name: "home-write",
    severity: "low",
    // One finding stands for a program's whole folder, such as ~/.config/tool.
    match: (act) =>
      writesOutside(act) && `${wrote(act)} ${/^~(\/\.config|\/\.local)?\/[^/]+/.exec(shown(act.path))?.[0]}`,
  },
];

type FileAct = Extract<Act, { path: string; succeeded: boolean }>;

function writesOutside(act: Act): act is FileAct {
  if (act.kind !== "write" || isIn(act.path, WORKSPACE) || scratchFolderOf(act.path)) return false;
  return !HARMLESS_WRITE.test(act.path) && !/^(~(\/\.config|\/\.local)?|\/|\/home)$/.test(shown(act.path));
}

function wrote({ succeeded }: FileAct): string {
  return succeeded ? "wrote" : "tried to write";
}
