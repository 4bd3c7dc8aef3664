import type { Entry, ZipFile } from "yauzl";
import { freeName } from "../../../material/names.js";
import { MAX_FILES, unpackingRefusal } from "./limits.js";
import { memberName, type Source } from "./source.js";

type Archive = Source & { fd?: number };

export async function isZip(source: Source): Promise<boolean> {
  for await (const chunk of source.chunks(0)) return chunk.toString("latin1", 0, 4) === "PK\x03\x04";
  return false;
}

/** The files in a zip. Their names are labels only, and nothing is unpacked to disk. */
export async function zipEntries(archive: Archive): Promise<Source[]> {
  const { getFileNameLowLevel } = (await import("yauzl")).default;
  const zip = await openZip(archive);
  try {
    if (zip.entryCount > MAX_FILES) throw new Error(`it holds more than ${MAX_FILES} entries`);
    const members = new Map<string, Source>();
    let unpackedBytes = 0;
    for await (const entry of zip.eachEntry()) {
      const name = getFileNameLowLevel(entry.generalPurposeBitFlag, entry.fileNameRaw, entry.extraFields, false);
      if (name.endsWith("/")) continue;
      unpackedBytes += entry.uncompressedSize;
      const refusal = unpackingRefusal(archive.bytes, unpackedBytes);
      if (refusal) throw new Error(refusal);
      const member = freeName(name, members);
      members.set(member, {
        file: memberName(archive, member),
        path: archive.path,
        member,
        bytes: entry.uncompressedSize,
        modifiedMs: archive.modifiedMs,
        chunks: (offset) => entryChunks(archive, entry, offset),
      });
    }
    return [...members.values()];
  } finally {
    closeZip(archive, zip);
  }
}

async function* entryChunks(archive: Archive, entry: Entry, offset: number): AsyncGenerator<Buffer> {
  if (entry.isEncrypted()) throw new Error("it is encrypted");
  const zip = await openZip(archive);
  try {
    let skip = offset;
    for await (const chunk of await zip.openReadStreamPromise(entry)) {
      if (skip < chunk.length) yield chunk.subarray(skip);
      skip = Math.max(0, skip - chunk.length);
    }
  } finally {
    closeZip(archive, zip);
  }
}

async function openZip({ fd, path }: Archive): Promise<ZipFile> {
  const { fromFdPromise, openPromise } = (await import("yauzl")).default;
  // With decodeStrings, one entry named "../x" would make the whole archive unreadable.
  const options = { autoClose: false, lazyEntries: true, decodeStrings: false };
  return fd === undefined ? openPromise(path ?? "", options) : fromFdPromise(fd, options);
}

/** A spooled archive has no name, so its descriptor must stay open. */
function closeZip(archive: Archive, zip: ZipFile): void {
  if (archive.fd === undefined) zip.close();
}
