import { homedir } from "node:os";
import { join } from "node:path";

/** Where porthole keeps what it can make or fetch again. It is under the home folder, which engines in a VM share. */
export function cacheHome(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "porthole");
}
