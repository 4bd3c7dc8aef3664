// How an application adds an image of its own: as layers between the default base and the worker.
import type { BackendOptions } from "./backend.js";

/** By the name that a job gives as its `image`. The lower layer comes first. */
export type LayeredImages = ReadonlyMap<string, (baseTag: string, site: BuildSite) => Promise<Layer[]>>;

export type BuildSite = Pick<BackendOptions, "env" | "signal" | "onProgress">;

export interface Layer {
  /** It changes with the layer's contents, so a layer that the engine has is not made again. */
  tag: string;
  /** Puts the files of the build under `folder`. `architecture` is the base's, such as amd64. */
  fill(folder: string, architecture: string): Promise<LayerRecipe>;
}

export interface LayerRecipe {
  /** The Containerfile's steps after FROM. They have no network. */
  steps: string[];
  /** The files under the folder that may be run. They go by name, since not every file system has an execute bit. */
  programs?: RegExp;
  /** The images that the steps copy from. */
  sources?: string[];
}
