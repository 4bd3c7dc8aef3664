import type { Source } from "./source.js";
import { isTar, tarEntries } from "./tar.js";
import { isZip, zipEntries } from "./zip.js";

/** The files inside a zip or a tar, or else the source itself. `damage` says why some could not be listed. */
export async function membersOf(source: Source, signal?: AbortSignal): Promise<{ sources: Source[]; damage?: string }> {
  if (await isZip(source)) return { sources: await zipEntries(source) };
  // A packed log that is damaged is still read as far as it goes.
  return (await isTar(source).catch(() => false)) ? tarEntries(source, signal) : { sources: [source] };
}
