// What a row of the table of kinds is, and what it makes of a project.
import type { RegistryKind } from "../../network/registries/registry.js";
import type { ProjectFiles } from "./project-files.js";

export interface Kind {
  language: string;
  /** The project is of this kind if a path matches. */
  marks: RegExp;
  /** The programs that the image must have, and an official image that has them. */
  needs: string[];
  image: string;
  registry: RegistryKind;
  /** The files that decide what is installed. A change to one of them means a new install. */
  decidedBy: RegExp;
  recipe(files: ProjectFiles): Recipe;
}

export interface Recipe {
  /** Such as "pnpm". */
  manager: string;
  /** What in the project led to that. */
  because: string;
  /** Lines of shell, run in turn at the project's top with the registry open. What they leave is kept. */
  install: string[];
  /** Lines that build the project's own source, which an edit can change. They run over a kept install too. */
  build?: string[];
  /** Set if `install` builds as well, so that `build` is needed only after an edit. */
  installBuilds?: boolean;
  /** Files and folders that decide the install too, such as a local package that it copies. */
  inputs?: string[];
  /** Files that `install` needs, by absolute path. */
  files?: Record<string, string>;
  /** The project's files that may name a registry's address. */
  pinned?: string[];
  /** Folders that the install makes anew, so that this machine's copies are not sent in. */
  replaces?: string[];
  env?: Record<string, string>;
  /** Absent if the project shows no tests. */
  test?: TestCommand;
}

export interface TestCommand {
  line: string;
  /** The same tests, with the runner asked to name each one. Absent if `line` does that, or there is no way to ask. */
  verbose?: string;
  because: string;
}
