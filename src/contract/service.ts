// What the image of a service holds, beside the worker. The engine's backend puts it there, and the lead relies on it.

const PREFIX = "service=";

/** How the original image is started, as JSON. */
export const SERVICE_FACTS = "/.service/image.json";

/** The first contents of the folders that the service writes to, under their own paths. */
export const SERVICE_SEEDS = "/.service/seeds";

/** Where those folders are while it runs. In the image, a link leads here from each. */
export const SERVICE_DATA = "/tmp/.service";

export interface ServiceFacts {
  entrypoint: string[];
  command: string[];
  env: Record<string, string>;
  directory: string;
  ports: number[];
  /** As Docker has it: CMD and an argv, CMD-SHELL and a script, or NONE. */
  health: string[];
  /** From each folder that it writes to, to where that really is. */
  folders: Record<string, string>;
}

/** What `Backend.image` calls `image` once it is fit to run as a service. */
export function asService(image: string): string {
  return PREFIX + image;
}

/** The reverse of `asService`. Undefined for any other name. */
export function serviceIn(name: string): string | undefined {
  return name.startsWith(PREFIX) ? name.slice(PREFIX.length) : undefined;
}
