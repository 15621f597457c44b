// Protocol Buffers' wire format, one field at a time and without allocating: a report has millions of fields.
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

/** Bytes that are not what the format promises. Whoever catches it knows the place and what can be saved. */
export class Damage extends Error {}

/** Runs `decode`, and hands the cause of any damage to `recover`. */
export function salvage<T>(decode: () => T, recover: (cause: string) => T): T {
  try {
    return decode();
  } catch (error) {
    if (error instanceof Damage) return recover(error.message);
    throw error;
  }
}

export const tagOf = (field: number, type = WireType.LengthDelimited): number => field * 8 + type;

/** Integers stay exact: past 2^53 they are their digits. */
function exactInteger(value: bigint): number | string {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) ? rounded : value.toString();
}

/** Set in each byte of a varint but its last. */
const MORE = 128;
const MAX_VARINT_BYTES = 10;
/** So many hold 49 bits, which is room for any address and needs no BigInt. */
const SAFE_VARINT_BYTES = 7;

const utf8 = new TextDecoder();

/** Stands at one field of some bytes, whose value lies from `start` to `end`. */
export class Cursor {
  tag = 0;
  start = 0;
  end = 0;
  readonly size: number;
  private readonly view: DataView;

  constructor(private readonly bytes: Uint8Array) {
    this.size = bytes.length;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  /** Moves to the field at `at`, in a message that ends at `limit`. */
  moveTo(at: number, limit: number): void {
    const { bytes } = this;
    // Tags and sizes are nearly always one byte.
    let tag = bytes[at]!;
    this.end = at + 1;
    if (!(tag < MORE)) tag = this.longVarint(tag);
    if (tag < 8) throw new Damage("a field is malformed");
    this.tag = tag;
    const type = tag & 7;
    let end = this.end;
    if (type === WireType.LengthDelimited) {
      let size = bytes[this.end++]!;
      if (!(size < MORE)) size = this.longVarint(size);
      this.start = this.end;
      end = this.end + size;
    } else {
      this.start = end;
      if (type === WireType.Varint) while (bytes[end++]! >= MORE);
      else if (type === WireType.Bit64) end += 8;
      else if (type === WireType.Bit32) end += 4;
      if (end === this.start || end - this.start > MAX_VARINT_BYTES) throw new Damage("a field is malformed");
    }
    this.end = end;
    if (end > limit) throw new Damage("a field runs past the end of its record");
  }

  /** Moves to the first field with this tag in a message, if there is one. */
  find(tag: number, start: number, limit: number): boolean {
    for (let at = start; at < limit; at = this.end) {
      this.moveTo(at, limit);
      if (this.tag === tag) return true;
    }
    return false;
  }

  /** Where each field with this tag begins in a message. */
  findAll(tag: number, start: number, limit: number): number[] {
    const found: number[] = [];
    for (let at = start; at < limit; at = this.end) {
      this.moveTo(at, limit);
      if (this.tag === tag) found.push(at);
    }
    return found;
  }

  /** The integer with this tag in the message that is the field at `at`, or -1. */
  integerWithin(at: number, tag: number): number {
    this.moveTo(at, this.size);
    const { bytes, start, end } = this;
    // It usually comes first, and has one or two bytes.
    if (bytes[start] === tag && tag < MORE && start + 2 < end) {
      if (bytes[start + 1]! < MORE) return bytes[start + 1]!;
      if (bytes[start + 2]! < MORE) return bytes[start + 1]! - MORE + bytes[start + 2]! * MORE;
    }
    return this.find(tag, start, end) ? Number(this.integer()) : -1;
  }

  integer(): number | string {
    const { bytes, start, end } = this;
    if (end - start > SAFE_VARINT_BYTES)
      return exactInteger(BigInt(new BinaryReader(bytes.subarray(start, end)).uint64()));
    let value = 0;
    for (let at = end - 1; at >= start; at--) value = value * MORE + (bytes[at]! & ~MORE);
    return value;
  }

  float(): number {
    return this.view.getFloat32(this.start, true);
  }

  double(): number {
    return this.view.getFloat64(this.start, true);
  }

  text(): string {
    const text = utf8.decode(this.bytes.subarray(this.start, this.end));
    // On Windows, old releases stored paths with their terminator.
    return text.endsWith("\0") ? text.slice(0, -1) : text;
  }

  /** Steps `end` over the rest of a varint whose first byte says that there is more. */
  private longVarint(first: number): number {
    let value = first - MORE;
    for (let count = 1, weight = MORE; count < MAX_VARINT_BYTES; count++, weight *= MORE) {
      const byte = this.bytes[this.end++]!;
      value += (byte & ~MORE) * weight;
      if (byte < MORE) return value;
    }
    throw new Damage("a field is malformed");
  }
}
