/** What a resolver takes for a host's name, with the underscore that Compose allows. Digits alone are an address. */
export const HOST_NAME: RegExp = /^(?![\d.]+$|localhost$)[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;

/** What it leaves unsaid is as the image has it. */
export interface ServicePlan {
  name: string;
  /** Other names that it answers on. */
  aliases: string[];
  image: string;
  env: Record<string, string>;
  entrypoint?: string[];
  command?: string[];
  directory?: string;
  /** As Docker has it: CMD and an argv, CMD-SHELL and a script, or NONE. */
  health?: string[];
  /** Its ports, beside the image's. Each also answers on `localhost:published`, inside the sandbox. */
  ports: { port: number; published?: number }[];
  /** Where it was to have a volume. */
  volumes: string[];
  /** The services that are ready before it starts. */
  after: string[];
  /** It is a step, such as a migration, and is ready once it has ended well. */
  isStep?: boolean;
}

export interface ServiceSurroundings {
  /** The command's own variables. */
  env: Record<string, string>;
  /** The folder whose files a Compose file may take variables from. Absent when the command may not see them either. */
  project?: string;
}

export interface Plans {
  services: ServicePlan[];
  /** What the Compose file asks for and does not get. */
  ignored: string[];
}
