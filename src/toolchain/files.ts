import { closeSync, fstatSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { unpack } from "../formats/compression/unpack.js";
import { MAX_TEXT_BYTES, type OpenOptions, openInput } from "../formats/open.js";
import { type ByteSource, memorySource } from "../model/bytes.js";
import type { Input } from "../model/input.js";
import { InputError } from "../model/problems.js";

/** An input that reads from its file on demand, until it is closed. */
export type FileInput = Input & {
  close(): void;
};

export interface FileOptions extends Partial<OpenOptions> {
  /** Told while the file is being opened how much of it has been read. */
  onRead?: (percent: number) => void;
}

const CAUSES = new Map([
  ["ENOENT", "There is no such file. Check the path."],
  ["EISDIR", "This is a folder. Name the files in it, such as *.ncu-rep."],
  ["EACCES", "Permission to read it is denied. A report written under sudo belongs to root."],
]);

export function unreadable(error: unknown, name: string): InputError {
  const { code, message } = error as NodeJS.ErrnoException;
  return new InputError("unreadable-file", CAUSES.get(code ?? "") ?? `It cannot be read: ${message}.`, name);
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // Opening it gives the cause.
    return false;
  }
}

/** The text of a file that may be inside gzip or zstd. Unlike a report, source that is cut off is of no use. */
export async function unpackedText(path: string): Promise<string> {
  const refuse = (code: string, message: string) => {
    throw new InputError(code, message);
  };
  try {
    const source = await (await unpack(memorySource(readFileSync(path)), refuse)).whole(MAX_TEXT_BYTES);
    return (await import("@exodus/bytes/encoding-lite.js")).legacyHookDecode(source.read(0, source.size), "utf-8");
  } catch (error) {
    throw error instanceof InputError ? Object.assign(error, { input: path }) : unreadable(error, path);
  }
}

/** `descriptor` is asked on each read: after closing, its number may belong to another file. */
function descriptorSource(descriptor: () => number, size: number, name: string): ByteSource {
  return {
    size,
    read(offset, length) {
      const bytes = Buffer.allocUnsafe(length);
      let got: number;
      try {
        got = readSync(descriptor(), bytes, 0, length, offset);
      } catch (error) {
        throw unreadable(error, name);
      }
      if (got < length) throw new InputError("unreadable-file", "It shrank while it was being read. Try again.", name);
      // A Buffer's subarray and slice are slower than, and differ from, a plain array's.
      return new Uint8Array(bytes.buffer, bytes.byteOffset, length);
    },
  };
}

/** Opens a file of any size. A pipe has no random access and is read whole. */
export async function openFile(path: string, { onRead, ...options }: FileOptions = {}): Promise<FileInput> {
  const name = options.name ?? path;
  let descriptor: number | null = null;
  const close = (): void => {
    if (descriptor !== null) closeSync(descriptor);
    descriptor = null;
  };
  const open = (): number => {
    if (descriptor === null) throw new Error("it was closed");
    return descriptor;
  };
  let source: ByteSource;
  try {
    descriptor = openSync(path, "r");
    const stats = fstatSync(descriptor);
    if (stats.isCharacterDevice()) throw new Error("it is a device, not a file");
    source = stats.isFile() ? descriptorSource(open, stats.size, name) : memorySource(readFileSync(descriptor));
  } catch (error) {
    close();
    throw unreadable(error, name);
  }
  let readBytes = 0;
  const counted: ByteSource = {
    size: source.size,
    read(offset, length) {
      readBytes += length;
      onRead?.(Math.min(99, (100 * readBytes) / source.size));
      return source.read(offset, length);
    },
  };
  try {
    const input = await openInput(counted, { ...options, name });
    onRead = undefined;
    return { ...input, close };
  } catch (error) {
    close();
    if (!(error instanceof InputError && error.code === "nsys-report")) throw error;
    const exported = await (await import("./nsys.js")).withExport(path, error, (file) => openFile(file, { name }));
    return { ...exported, format: "nsys-report" };
  }
}
