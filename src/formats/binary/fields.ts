// Bounds-checked access to the little-endian records that all of these formats are made of.
import type { ByteSource } from "../../model/bytes.js";
import { InputError } from "../../model/problems.js";

const utf8 = new TextDecoder();

export function damaged(cause: string): InputError {
  return new InputError("damaged-binary", `${cause}. The binary is cut off or damaged: copy or build it again.`);
}

export function checkRange(source: ByteSource, offset: number, length: number, what: string): void {
  if (!(offset >= 0 && length >= 0 && offset + length <= source.size)) {
    throw damaged(`${what} (${length} bytes at offset ${offset}) does not fit in the ${source.size} bytes there are`);
  }
}

/** No table or function of a real binary comes near this, so a larger size is damage, and is never allocated. */
export const MAX_PART_BYTES = 2 ** 29;

/** `what` starts a sentence: "The section table". */
export function readRange(source: ByteSource, offset: number, length: number, what: string): Uint8Array {
  checkRange(source, offset, length, what);
  if (length > MAX_PART_BYTES) throw damaged(`${what} is larger than the limit of ${MAX_PART_BYTES / 2 ** 20} MiB`);
  return source.read(offset, length);
}

export const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

export function readRecord(source: ByteSource, offset: number, length: number, what: string): DataView {
  return viewOf(readRange(source, offset, length, what));
}

/** Exact below 2^53. Anything larger fails every range check anyway. */
export const uint64 = (view: DataView, at: number) => view.getUint32(at, true) + view.getUint32(at + 4, true) * 2 ** 32;

export const textOf = (bytes: Uint8Array) => utf8.decode(bytes);

/** The text from `start` to the next zero byte, or to the end. */
export function textAt(bytes: Uint8Array, start = 0): string {
  const end = bytes.indexOf(0, start);
  return textOf(bytes.subarray(start, end < 0 ? bytes.length : end));
}

export function startsWith(source: ByteSource, signature: string): boolean {
  return source.size >= signature.length && String.fromCharCode(...source.read(0, signature.length)) === signature;
}

/** Runs `read`. Bad input becomes a message to `report` and a null; other errors are bugs, and pass. */
export function tolerate<T>(read: () => T, report: (problem: InputError) => void): T | null {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    report(error);
    return null;
  }
}
