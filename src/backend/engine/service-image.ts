// Makes a copy of an image that is fit to run as a service. No program of the image is run.
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import { type Extract, extract, type Header, type Pack, pack } from "tar-stream";
import { SERVICE_FACTS, type ServiceFacts } from "../../contract/service.js";
import { MB } from "../backend.js";
import { follow } from "./build.js";
import { create, dial, type Engine, remove } from "./client.js";
import { type NewHeader, pathOf, refitted, ServiceLayout, standIns } from "./service-layout.js";

/** It is part of the copy's tag. Raise it when the copy of the same image would differ. */
export const REFIT_VERSION = "1";

const ACCOUNT_FILES = ["passwd", "group"] as const;
const MAX_ACCOUNTS_BYTES = MB;

type Entry = Extract extends AsyncIterable<infer Source> ? Source : never;

interface Refit {
  image: Docker.ImageInspectInfo;
  tag: string;
  /** For the container that the files are read from, so that a sweep finds it. */
  labels: Record<string, string>;
  signal: AbortSignal;
}

/** It reads the image twice: where each file goes depends on all the others. */
export async function importService({ docker }: Engine, { image, tag, labels, signal }: Refit): Promise<void> {
  const { User: user = "", Volumes, WorkingDir } = image.Config;
  const layout = new ServiceLayout({ user, volumes: Object.keys(Volumes ?? {}), directory: WorkingDir || "/" });
  const HostConfig = { NetworkMode: "none" };
  const { container } = await create(docker, { Image: image.Id, Labels: labels, Entrypoint: ["none"], HostConfig });
  const accountsIn = ({ name }: Header) => ACCOUNT_FILES.find((file) => pathOf(name) === `/etc/${file}`);

  async function eachEntry(visit: (entry: Entry) => Promise<void>): Promise<void> {
    const path = `/containers/${container.id}/export`;
    const exported = await dial<Readable>(docker, { path, isStream: true, abortSignal: signal });
    const entries = extract();
    exported.on("error", (error) => entries.destroy(error)).pipe(entries);
    try {
      for await (const entry of entries) await visit(entry).then(() => entry.resume());
    } finally {
      exported.destroy();
    }
  }

  try {
    const accounts = { passwd: "", group: "" };
    await eachEntry(async (entry) => {
      layout.survey(entry.header);
      const file = accountsIn(entry.header);
      if (file && entry.header.size <= MAX_ACCOUNTS_BYTES) accounts[file] = await text(Readable.from(entry));
    });

    const folders = layout.writable();
    const archive = pack();
    const filling = eachEntry(async (entry) => {
      const header = accountsIn(entry.header) ? undefined : refitted(entry.header, folders);
      if (header) await add(archive, header, entry);
    }).then(() => {
      for (const header of standIns(folders)) archive.entry(header, "");
      for (const file of ACCOUNT_FILES) {
        archive.entry({ name: `etc/${file}` }, layout.accounts(file, accounts.passwd, accounts[file]));
      }
      archive.entry({ name: SERVICE_FACTS.slice(1) }, JSON.stringify(factsOf(image.Config, folders)));
      archive.finalize();
    });
    const failed = new AbortController();
    const abortSignal = AbortSignal.any([signal, failed.signal]);
    // Podman ignores a tag that is given apart from the name.
    const importing = docker.importImage(Readable.from(archive), { repo: tag, abortSignal }).then(follow);
    await Promise.all([filling, importing]).finally(() => failed.abort());
  } finally {
    await remove(container);
  }
}

async function add(archive: Pack, header: NewHeader, content: Entry): Promise<void> {
  if (header.type !== "file") archive.entry(header, "");
  else
    await new Promise((resolve, reject) =>
      content.pipe(archive.entry(header), (error) => (error ? reject(error) : resolve(null))),
    );
}

function factsOf(config: Docker.ImageInspectInfo["Config"], folders: ServiceFacts["folders"]): ServiceFacts {
  return {
    entrypoint: [config.Entrypoint ?? []].flat(),
    command: config.Cmd ?? [],
    env: Object.fromEntries((config.Env ?? []).map((entry) => entry.split(/=(.*)/s, 2))),
    directory: config.WorkingDir || "/",
    ports: Object.keys(config.ExposedPorts ?? {}).flatMap((port) =>
      /^\d+(\/tcp)?$/.test(port) ? parseInt(port, 10) : [],
    ),
    health: (config as { Healthcheck?: Docker.HealthConfig }).Healthcheck?.Test ?? [],
    folders,
  };
}
