// What every worker image has under /porthole, whatever it was built on. images/install.cjs puts it there.

type OwnProgram = "node" | "sh" | "env" | "perl" | "prlimit" | "setpriv" | "tar" | "strace";

/** The image's own environment, as a JSON object. The worker starts without it. */
export const IMAGE_ENVIRONMENT = "/porthole/environment.json";

/**
 * The start of an argv that runs one of porthole's own programs, with its own loader and libraries. The last word is
 * the program's file, which only strace may lack.
 *
 * Start it with the worker's environment, since an image's LD_PRELOAD would break it. `env` can then give a command its own.
 */
export function ownProgram(name: OwnProgram, loader = "/porthole/lib/ld.so"): string[] {
  return [loader, "--library-path", "/porthole/lib", `/porthole/bin/${name}`];
}
