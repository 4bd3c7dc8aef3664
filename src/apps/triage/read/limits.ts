const MIB = 2 ** 20;

/** A longer line or record is read in pieces. */
export const MAX_RECORD_BYTES: number = 128 * 1024;
/** A record that is nested deeper is read as text. */
export const MAX_RECORD_DEPTH = 64;
export const MAX_FILES = 20_000;
/** For one packed file, and for all the entries of one archive together. */
const MAX_UNPACKED_BYTES: number = 64 * 1024 * MIB;

/** A file beyond a limit is refused whole. */
export class OverLimit extends Error {}

const MAX_RATIO = 600;
const RATIO_COUNTS_FROM_BYTES = 256 * MIB;

/** Says why this much unpacking is refused. One line repeated packs about 400 to 1, and a bomb 1000 to 1. */
export function unpackingRefusal(packedBytes: number, unpackedBytes: number): string | undefined {
  if (unpackedBytes > MAX_UNPACKED_BYTES) return "it unpacks to more than 64 GiB";
  if (unpackedBytes > RATIO_COUNTS_FROM_BYTES && unpackedBytes > packedBytes * MAX_RATIO) {
    return `it unpacks to more than ${MAX_RATIO} times its size`;
  }
  return undefined;
}
