// The container's folders and addresses, as the rules and the report speak of them.
import { HOME, PROXY_PORT, WORKSPACE } from "../contract/protocol.js";

export const PROXY: string = addressText("127.0.0.1", PROXY_PORT);

export function addressText(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isIn(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** "~/.bashrc" in HOME, "src/a.js" in the workspace, and else the whole path. */
export function shown(path: string): string {
  if (isIn(path, HOME)) return `~${path.slice(HOME.length)}`;
  return path.startsWith(`${WORKSPACE}/`) ? path.slice(WORKSPACE.length + 1) : path;
}

/** Where programs keep what they could fetch or make again. */
const SCRATCH =
  /^(\/tmp|\/var\/tmp|\/dev\/shm|~\/(\.cache|\.npm|\.node-gyp|\.yarn|\.pnpm-store|\.cargo|\.gradle|\.m2|go|\.local\/(share|state|lib)))(?=\/|$)/;

export function scratchFolderOf(path: string): string | undefined {
  return SCRATCH.exec(shown(path))?.[0];
}
