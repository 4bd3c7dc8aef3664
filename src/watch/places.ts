// The container's folders, as the rules and the report speak of them.

export const WORKSPACE = "/workspace";
export const HOME = "/home/worker";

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
